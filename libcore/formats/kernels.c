#include "formats/kernels.h"

#include <math.h>
#include <string.h>

#include "formats/launch.h"
#include "formats/measure.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

/* A timestamp with an exponent, and shorter than this, has lost digits. */
#define EXACT_TIMESTAMP_BYTES 16

/* The columns that tell launches apart, where each has many rows. */
static const char *const identity_names[] = {
	"ID", "Process ID", "Dispatch_Id", "Agent_Id", "Host Name",
};

struct reader {
	struct table *table;
	struct gpu_capacity capacity;
	struct measure columns[METRIC_COUNT];
	/* With a row for each metric of a launch, these are not -1. */
	int name_column;
	int value_column;
	int unit_column;
	int identity_columns[ARRAY_LENGTH(identity_names)];

	struct launch launch;
	uint64_t identity;
	size_t line; /* where the launch begins; 0 before the first */

	struct kernel_summary sum;
	struct skipped incomplete;
	struct error first_cause;
};

double kernels_sm_pct(const struct kernel_summary *summary)
{
	return summary->launches ? summary->sm_pct_s / summary->duration_s
				 : NAN;
}

double kernels_dram_pct(const struct kernel_summary *summary)
{
	return summary->launches ? summary->dram_pct_s / summary->duration_s
				 : NAN;
}

bool kernels_recognize(const struct table *table)
{
	return table_column(table, "Kernel Name") >= 0 ||
	       (table_column(table, "Metric Name") >= 0 &&
		table_column(table, "Metric Value") >= 0);
}

static int read_positive(const struct table *table, const char *name,
			 double *value, struct error *err)
{
	double given;

	if (table_number(table, table_column(table, name), &given, err) < 0)
		return -1;
	if (given > 0)
		*value = given;
	return 0;
}

static int read_sysinfo(const char *path, struct gpu_capacity *capacity,
			struct error *err)
{
	struct table *table = table_open(path, err);
	int rc = table && table_require(table, "cu_per_gpu", err) >= 0
			 ? table_next(table, err)
			 : -1;

	if (rc == 0)
		rc = fail(err, "%s has no rows", path);
	if (rc > 0 &&
	    (read_positive(table, "cu_per_gpu", &capacity->compute_units,
			   err) ||
	     read_positive(table, "num_xcd", &capacity->dies, err) ||
	     read_positive(table, "hbm_bw", &capacity->bandwidth_gb_s, err)))
		rc = -1;
	table_close(table);
	return rc < 0 ? -1 : 0;
}

/* "run/a-pmc_perf.csv" goes with "run/a-sysinfo.csv". */
static int find_capacity(struct reader *reader, const char *sysinfo,
			 struct error *err)
{
	const char *path = input_name(table_input(reader->table));
	const char *stem = strstr(path_base(path), "pmc_perf");
	struct path beside;

	reader->capacity = (struct gpu_capacity){ NAN, 1, NAN };
	if (sysinfo)
		return read_sysinfo(sysinfo, &reader->capacity, err);
	if (!stem)
		return 0;
	beside = path_of("%.*ssysinfo.csv", (int)(stem - path), path);
	return file_exists(beside.text)
		       ? read_sysinfo(beside.text, &reader->capacity, err)
		       : 0;
}

static int either_column(const struct table *table, const char *a,
			 const char *b)
{
	int column = table_column(table, a);

	return column >= 0 ? column : table_column(table, b);
}

static int find_columns(struct reader *reader, struct error *err)
{
	const struct table *table = reader->table;
	bool identified = either_column(table, "ID", "Dispatch_Id") >= 0;

	for (size_t i = 0; i < METRIC_COUNT; i++)
		reader->columns[i].column = -1;
	for (int column = table_column_count(table) - 1; column >= 0;
	     column--) {
		double scale;
		const struct metric_name *name =
			metric_find(table_column_name(table, column), &scale);

		if (name)
			reader->columns[name->metric] = (struct measure){
				.column = column,
				.quantity = name->quantity,
				.scale = scale,
			};
	}
	reader->name_column =
		either_column(table, "Metric Name", "Counter_Name");
	reader->value_column =
		either_column(table, "Metric Value", "Counter_Value");
	reader->unit_column = table_column(table, "Metric Unit");
	for (size_t i = 0; i < ARRAY_LENGTH(identity_names); i++)
		reader->identity_columns[i] =
			table_column(table, identity_names[i]);
	if (reader->name_column >= 0 &&
	    (reader->value_column < 0 || !identified))
		return table_fail(table, err,
				  "there is no column '%s'; every launch is "
				  "needed, not a summary",
				  identified ? "Metric Value" : "ID");
	return 0;
}

static void end_launch(struct reader *reader)
{
	struct launch_figures figures;
	struct error cause;

	if (!reader->line)
		return;
	if (launch_derive(&reader->launch, &reader->capacity, &figures,
			  &cause) < 0) {
		if (!reader->incomplete.count)
			reader->first_cause = cause;
		skipped_add(&reader->incomplete, reader->line);
		return;
	}
	reader->sum.launches++;
	reader->sum.duration_s += figures.duration_s;
	reader->sum.sm_pct_s += figures.sm_pct * figures.duration_s;
	reader->sum.dram_pct_s += figures.dram_pct * figures.duration_s;
}

static uint64_t identify_launch(const struct reader *reader)
{
	/* Reports joined end to end each number their launches from zero. */
	size_t place = reader->name_column < 0 ? table_line(reader->table)
					       : table_section(reader->table);
	uint64_t hash = text_hash(TEXT_HASH_START, &place, sizeof(place));

	for (size_t i = 0; i < ARRAY_LENGTH(identity_names); i++) {
		const char *text =
			table_text(reader->table, reader->identity_columns[i]);

		hash = text_hash(hash, text, strlen(text) + 1);
	}
	return hash;
}

static int check_exact(const struct table *table, int column, struct error *err)
{
	const char *text = table_text(table, column);

	if (is_digit(*text) && strpbrk(text, "eE") &&
	    strlen(text) < EXACT_TIMESTAMP_BYTES)
		return table_fail(
			table, err,
			"%.64s is '%s': a spreadsheet has rounded away "
			"the kernels' durations; use the profiler's "
			"own file",
			table_column_name(table, column), text);
	return 0;
}

static int begin_launch(struct reader *reader, struct error *err)
{
	const struct table *table = reader->table;

	reader->line = table_line(table);
	launch_clear(&reader->launch);
	for (int metric = 0; metric < METRIC_COUNT; metric++) {
		struct measure *measure = &reader->columns[metric];
		double value;

		if (measure_number(measure, table, &value, err) < 0)
			return -1;
		launch_set(&reader->launch, metric, value);
	}
	return check_exact(table, reader->columns[METRIC_START].column, err);
}

static int read_named_metric(struct reader *reader, struct error *err)
{
	const struct table *table = reader->table;
	const char *label = table_text(table, reader->name_column);
	const char *unit = table_text(table, reader->unit_column);
	struct measure measure = { .column = reader->value_column };
	const struct metric_name *name = metric_find(label, &measure.scale);
	double value;

	if (!name)
		return 0;
	measure.quantity = name->quantity;
	if (*unit && name->quantity != QUANTITY_PLAIN)
		measure.scale = units_scale(unit, name->quantity);
	/* Some sections use the label of a percentage for a rate. */
	if (isnan(measure.scale) && name->quantity == QUANTITY_PERCENT)
		return 0;
	if (isnan(measure.scale) && *unit)
		return table_fail(table, err, "'%.16s' is not a unit for %.64s",
				  unit, label);
	if (measure_number(&measure, table, &value, err) < 0)
		return -1;
	launch_set(&reader->launch, name->metric, value);
	return 0;
}

static int read_rows(struct reader *reader, struct error *err)
{
	int more;

	while ((more = table_next(reader->table, err)) == 1) {
		uint64_t identity = identify_launch(reader);

		if (!reader->line || identity != reader->identity) {
			end_launch(reader);
			reader->identity = identity;
			if (begin_launch(reader, err) < 0)
				return -1;
		}
		if (reader->name_column >= 0 &&
		    read_named_metric(reader, err) < 0)
			return -1;
	}
	end_launch(reader);
	return more;
}

int kernels_read(struct table *table, const char *sysinfo,
		 struct kernel_summary *summary, struct error *err)
{
	const struct input *input = table_input(table);
	struct reader reader = { .table = table };
	char reason[sizeof(reader.first_cause) + 16];

	if (find_columns(&reader, err) < 0 ||
	    find_capacity(&reader, sysinfo, err) < 0 ||
	    read_rows(&reader, err) < 0)
		return -1;
	if (reader.incomplete.count > reader.sum.launches)
		return fail(err, "%s:%zu: %s", input_name(input),
			    reader.incomplete.first_line,
			    reader.first_cause.text);
	if (!reader.sum.launches)
		return fail(err, "%s has no kernels", input_name(input));
	TEXT_FORMAT(reason, "because %s", reader.first_cause.text);
	input_report(input, &reader.incomplete, "kernel", reason);
	summary->launches += reader.sum.launches;
	summary->duration_s += reader.sum.duration_s;
	summary->sm_pct_s += reader.sum.sm_pct_s;
	summary->dram_pct_s += reader.sum.dram_pct_s;
	return 0;
}
