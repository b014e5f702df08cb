#include "formats/sweep_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/measure.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

enum figure {
	CLOCK,
	RUNTIME,
	SM,
	DRAM,
	POWER,
	FIGURE_COUNT,
};

static const struct {
	const char *name;
	const char *stem; /* the name without its unit */
	enum quantity quantity;
	double scale;
	double min;
	double max;
} figures[FIGURE_COUNT] = {
	[CLOCK] = { "clock_mhz", "clock", QUANTITY_CLOCK, NAN, 10,
		    CLOCK_MAX_MHZ },
	[RUNTIME] = { "runtime_s", "runtime", QUANTITY_TIME, NAN, 1e-9, 1e9 },
	[SM] = { "sm_util", "sm_util", QUANTITY_PERCENT, 1, 0, 100 },
	[DRAM] = { "dram_util", "dram_util", QUANTITY_PERCENT, 1, 0, 100 },
	[POWER] = { "power_w", "power", QUANTITY_POWER, 1, 1, 1e5 },
};

struct reader {
	struct table *source;
	struct path dir; /* that the paths in cells start from */
	int workload;
	int app;
	int trace;
	int kernels;
	struct measure measures[FIGURE_COUNT];
	struct skipped untimed;
};

static bool is_sweep_header(const struct table *source, const void *unused)
{
	(void)unused;
	return table_column(source, "workload") >= 0;
}

static int find_columns(struct reader *reader, struct error *err)
{
	const struct table *source = reader->source;
	bool has_files;

	reader->app = table_column(source, "app");
	reader->trace = table_column(source, "trace");
	reader->kernels = table_column(source, "kernels");
	reader->workload = table_require(source, "workload", err);
	if (reader->workload < 0)
		return -1;
	has_files = reader->trace >= 0 || reader->kernels >= 0;
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		struct measure *measure = &reader->measures[i];
		bool needed = i <= RUNTIME || (i <= DRAM && !has_files);

		*measure = measure_find(source, figures[i].stem,
					figures[i].quantity, figures[i].scale);
		if (measure->column < 0 && needed)
			return table_fail(source, err,
					  "there is no column '%s'",
					  figures[i].name);
		if (measure->column >= 0 &&
		    table_check_unique(source, measure->column, err) < 0)
			return -1;
	}
	return 0;
}

static int read_figures(struct reader *reader, double *values,
			struct error *err)
{
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		struct measure *measure = &reader->measures[i];

		if (measure_number(measure, reader->source, &values[i], err) <
		    0)
			return -1;
		if (values[i] < figures[i].min || values[i] > figures[i].max)
			return table_fail(
				reader->source, err,
				"%s is '%.64s', but must be from %g to %g",
				figures[i].name,
				table_text(reader->source, measure->column),
				figures[i].min, figures[i].max);
	}
	return 0;
}

static int read_name(const struct reader *reader, int column, char *name,
		     struct error *err)
{
	const char *text = table_text(reader->source, column);

	if (strlen(text) >= WORKLOAD_NAME_SIZE ||
	    (!*text && column == reader->workload))
		return table_fail(reader->source, err,
				  "a workload's name is 1 to %d bytes long",
				  WORKLOAD_NAME_SIZE - 1);
	text_clean(name, WORKLOAD_NAME_SIZE, text);
	return 0;
}

static int read_path(const struct reader *reader, int column, char **path,
		     struct error *err)
{
	const char *text = table_text(reader->source, column);
	struct cell_number unused;

	if (table_cell(reader->source, column, &unused) == NUMBER_ABSENT)
		return 0;
	*path = strdup(*text == '/'
			       ? text
			       : path_of("%s/%s", reader->dir.text, text).text);
	return *path ? 0 : fail_memory(err);
}

static int read_row(struct reader *reader, struct sweep_table *table,
		    struct error *err)
{
	double values[FIGURE_COUNT];
	struct sweep_row *row;

	if (read_figures(reader, values, err) < 0)
		return -1;
	/* A run that failed leaves its row without a time. */
	if (isnan(values[CLOCK]) || isnan(values[RUNTIME])) {
		skipped_add(&reader->untimed, table_line(reader->source));
		return 0;
	}
	row = array_grow(table->rows, table->count, sizeof(*row));
	if (!row)
		return fail_memory(err);
	table->rows = row;
	row += table->count++;
	row->clock_mhz = (uint32_t)lround(values[CLOCK]);
	row->runtime_s = values[RUNTIME];
	row->sm_pct = values[SM];
	row->dram_pct = values[DRAM];
	row->power_w = values[POWER];
	row->line = table_line(reader->source);
	if (row->clock_mhz > table->top_mhz)
		table->top_mhz = row->clock_mhz;
	if (read_name(reader, reader->workload, row->workload, err) < 0 ||
	    read_name(reader, reader->app, row->app, err) < 0 ||
	    read_path(reader, reader->trace, &row->trace, err) < 0)
		return -1;
	return read_path(reader, reader->kernels, &row->kernels, err);
}

/* DCGM gives fractions, and a table of them would look like idle programs. */
static void warn_of_fractions(const struct input *input,
			      const struct sweep_table *table)
{
	double highest = 0;

	for (size_t i = 0; i < table->count; i++)
		highest = fmax(highest, fmax(table->rows[i].sm_pct,
					     table->rows[i].dram_pct));
	if (highest > 0 && highest <= 1)
		input_notice(input, "no utilization is above 1; they are read "
				    "as percentages, not as fractions");
}

static void warn_of_gaps(const struct input *input,
			 const struct sweep_table *table)
{
	struct skipped gaps = { 0 };

	for (size_t i = 0; i < table->count; i++)
		if (isnan(table->rows[i].sm_pct) !=
		    isnan(table->rows[i].dram_pct))
			skipped_add(&gaps, table->rows[i].line);
	input_report(input, &gaps, "utilization figure",
		     "whose row lacks the other");
}

static int read_rows(struct reader *reader, struct sweep_table *table,
		     struct error *err)
{
	const struct input *input = table_input(reader->source);
	int more;

	reader->dir = path_parent(input_name(input));
	if (find_columns(reader, err) < 0)
		return -1;
	while ((more = table_next(reader->source, err)) == 1)
		if (read_row(reader, table, err) < 0)
			return -1;
	if (more < 0)
		return -1;
	input_report(input, &reader->untimed, "row",
		     "without a clock or a run time");
	warn_of_fractions(input, table);
	warn_of_gaps(input, table);
	return table->count ? 0
			    : fail(err, "%s has no rows", input_name(input));
}

static int by_workload_and_clock(const void *left, const void *right)
{
	const struct sweep_row *a = left;
	const struct sweep_row *b = right;
	int order = strcmp(a->workload, b->workload);

	if (!order)
		order = (int)a->clock_mhz - (int)b->clock_mhz;
	return order ? order : (a->line > b->line) - (a->line < b->line);
}

int sweep_table_from_input(struct input *input, struct sweep_table *table,
			   struct error *err)
{
	struct reader reader = {
		.source = table_from_input(input, is_sweep_header, NULL, err),
	};
	int rc;

	*table = (struct sweep_table){ 0 };
	rc = reader.source ? read_rows(&reader, table, err) : -1;
	table_close(reader.source);
	if (rc == 0)
		qsort(table->rows, table->count, sizeof(*table->rows),
		      by_workload_and_clock);
	return rc;
}

int sweep_table_read(const char *path, struct sweep_table *table,
		     struct error *err)
{
	return sweep_table_from_input(input_open(path, NULL, err), table, err);
}

void sweep_table_clear(struct sweep_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->rows[i].trace);
		free(table->rows[i].kernels);
	}
	free(table->rows);
	*table = (struct sweep_table){ 0 };
}

size_t sweep_table_span(const struct sweep_table *table, size_t first)
{
	size_t end = first;

	while (end < table->count && strcmp(table->rows[end].workload,
					    table->rows[first].workload) == 0)
		end++;
	return end - first;
}
