#include "model/dataset.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/units.h"
#include "model/dataset_read.h"
#include "util/text.h"

#define UNGROUPED_PARTS 10
#define VALIDATE_EVERY 5
#define MIN_TRAINING_ROWS 8
/* Variation below this share of the mean is rounding. */
#define MIN_VARIATION 1e-12

/* Welford's running mean and sum of squared deviations. */
struct spread {
	double count;
	double mean;
	double squares;
};

double dataset_watts_per_unit(const char *name)
{
	double scale = units_of_name(name, QUANTITY_POWER);

	return isnan(scale) ? 1 : scale;
}

size_t dataset_count_rows(const struct dataset *dataset, bool validating)
{
	size_t count = 0;

	for (size_t i = 0; i < dataset->benchmark_count; i++)
		if (dataset->benchmarks[i].validates == validating)
			count += dataset->benchmarks[i].rows.count;
	return count;
}

struct rows dataset_part(const struct dataset *dataset, struct rows rows,
			 size_t part, size_t parts)
{
	size_t first = rows.count * part / parts;

	return (struct rows){ rows.values + first * dataset->width,
			      rows.count * (part + 1) / parts - first };
}

/* Neighbouring rows are alike, so holding out random ones would flatter. */
static int cut_into_parts(struct dataset *dataset, struct error *err)
{
	struct benchmark *parts = calloc(UNGROUPED_PARTS, sizeof(*parts));
	struct rows all = dataset->benchmarks[0].rows;
	size_t done = 0;

	if (!parts)
		return fail_memory(err);
	for (size_t i = 0; i < UNGROUPED_PARTS; i++) {
		parts[i].rows = dataset_part(dataset, all, i, UNGROUPED_PARTS);
		TEXT_FORMAT(parts[i].name.text, "rows %zu-%zu", done + 1,
			    done + parts[i].rows.count);
		done += parts[i].rows.count;
	}
	free(dataset->benchmarks);
	dataset->shared_values = all.values;
	dataset->benchmarks = parts;
	dataset->benchmark_count = UNGROUPED_PARTS;
	return 0;
}

static bool hold_out(struct dataset *dataset, const char *name)
{
	for (size_t i = 0; i < dataset->benchmark_count; i++) {
		if (strcmp(dataset->benchmarks[i].name.text, name) == 0) {
			dataset->benchmarks[i].validates = true;
			return true;
		}
	}
	return false;
}

static int hold_out_list(struct dataset *dataset, const char *list,
			 const char *group, struct error *err)
{
	/* A name may itself have a comma. */
	if (hold_out(dataset, list))
		return 0;
	while (*list) {
		size_t length = strcspn(list, ",");
		struct feature_name item;
		const char *name;

		TEXT_FORMAT(item.text, "%.*s", (int)length, list);
		name = text_trim(item.text);
		if (*name && !hold_out(dataset, name))
			return fail(err, "no row has the %s '%s'", group, name);
		list += length + (list[length] == ',');
	}
	return 0;
}

static int split(struct dataset *dataset, const struct dataset_request *request,
		 struct error *err)
{
	size_t count = dataset->benchmark_count;

	for (size_t i = 0; i < request->validate_count; i++)
		if (hold_out_list(dataset, request->validate[i], request->group,
				  err) < 0)
			return -1;
	for (size_t i = 0; !request->validate_count && i < count;
	     i += VALIDATE_EVERY)
		dataset->benchmarks[count - 1 - i].validates = true;
	if (!dataset_count_rows(dataset, true))
		return fail(err, "no rows are left for validation");
	if (dataset_count_rows(dataset, false) < MIN_TRAINING_ROWS)
		return fail(
			err, "%zu rows are left for training, which needs %d",
			dataset_count_rows(dataset, false), MIN_TRAINING_ROWS);
	return 0;
}

static void spread_add(struct spread *spread, double value)
{
	double step = value - spread->mean;

	if (isnan(value))
		return;
	spread->mean += step / ++spread->count;
	spread->squares += step * (value - spread->mean);
}

static void judge(struct variable *variable, const struct spread *spread,
		  size_t row_count)
{
	variable->mean = spread->mean;
	variable->deviation = sqrt(spread->squares / spread->count);
	if (variable->family == FAMILY_TIME)
		variable->omission = OMISSION_TIME;
	else if (variable->omission == OMISSION_TEXT)
		return;
	else if (2 * spread->count < (double)row_count ||
		 !isfinite(variable->deviation))
		variable->omission = OMISSION_MISSING;
	else if (variable->deviation <= MIN_VARIATION * fabs(variable->mean))
		variable->omission = OMISSION_CONSTANT;
}

static int describe(struct dataset *dataset, struct error *err)
{
	struct variable *target = &dataset->variables[dataset_target(dataset)];
	size_t row_count = dataset_count_rows(dataset, false);
	size_t width = dataset->width;
	struct spread *spreads = calloc(width, sizeof(*spreads));

	if (!spreads)
		return fail_memory(err);
	for (size_t b = 0; b < dataset->benchmark_count; b++) {
		const struct benchmark *benchmark = &dataset->benchmarks[b];
		const double *value = benchmark->rows.values;

		for (size_t row = 0;
		     !benchmark->validates && row < benchmark->rows.count;
		     row++)
			for (size_t i = 0; i < width; i++)
				spread_add(&spreads[i], *value++);
	}
	for (size_t i = 0; i < width; i++)
		judge(&dataset->variables[i], &spreads[i], row_count);
	free(spreads);
	if (target->omission == OMISSION_NONE)
		return 0;
	return fail(err, "%s %s, so there is nothing to fit", target->name.text,
		    target->omission == OMISSION_CONSTANT
			    ? "is the same in all training rows"
			    : "is not a power");
}

int dataset_load(struct dataset *dataset, const struct dataset_request *request,
		 struct error *err)
{
	*dataset = (struct dataset){ 0 };
	if (dataset_read(dataset, request, err) < 0)
		return -1;
	if (dataset_count_rows(dataset, false) < UNGROUPED_PARTS)
		return fail(err, "%s has %zu rows with a power; a fit needs %d",
			    request->path, dataset_count_rows(dataset, false),
			    UNGROUPED_PARTS);
	if (!request->group && cut_into_parts(dataset, err) < 0)
		return -1;
	return split(dataset, request, err) < 0 ? -1 : describe(dataset, err);
}

void dataset_clear(struct dataset *dataset)
{
	for (size_t i = 0;
	     !dataset->shared_values && i < dataset->benchmark_count; i++)
		free(dataset->benchmarks[i].rows.values);
	free(dataset->shared_values);
	free(dataset->benchmarks);
	free(dataset->variables);
	*dataset = (struct dataset){ 0 };
}
