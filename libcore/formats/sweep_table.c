#include "formats/sweep_table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/power_log.h"
#include "formats/table.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

enum number {
	CLOCK,
	RUNTIME,
	SM,
	DRAM,
	POWER,
	NUMBER_COUNT,
};

static const struct {
	const char *name;
	double min;
	double max;
	bool needs_column;
	bool needs_cell;
} numbers[NUMBER_COUNT] = {
	[CLOCK] = { "clock_mhz", 1, CLOCK_MAX_MHZ, true, true },
	[RUNTIME] = { "runtime_s", 1e-9, 1e9, true, true },
	[SM] = { "sm_util", 0, 100, true, false },
	[DRAM] = { "dram_util", 0, 100, true, false },
	[POWER] = { "power_w", 1, 1e5, false, false },
};

struct columns {
	int workload;
	int app;
	int trace;
	struct path dir; /* that the paths in cells start from */
	int numbers[NUMBER_COUNT];
};

static int find_columns(const struct table *source, struct columns *columns,
			struct error *err)
{
	columns->app = table_column(source, "app");
	columns->trace = table_column(source, "trace");
	columns->workload = table_require(source, "workload", err);
	if (columns->workload < 0)
		return -1;
	for (size_t i = 0; i < NUMBER_COUNT; i++) {
		columns->numbers[i] =
			table_require(source, numbers[i].name, err);
		if (columns->numbers[i] < 0 && numbers[i].needs_column)
			return -1;
	}
	return 0;
}

static int read_row(const struct table *source, const struct columns *columns,
		    struct sweep_row *row, struct error *err)
{
	const char *name = table_text(source, columns->workload);
	const char *trace = table_text(source, columns->trace);
	double values[NUMBER_COUNT];

	for (size_t i = 0; i < NUMBER_COUNT; i++) {
		if (table_number(source, columns->numbers[i], &values[i], err) <
		    0)
			return -1;
		if (isnan(values[i]) ? numbers[i].needs_cell
				     : values[i] < numbers[i].min ||
					       values[i] > numbers[i].max) {
			error_set(err, "%s is '%s', but must be from %g to %g",
				  numbers[i].name,
				  table_text(source, columns->numbers[i]),
				  numbers[i].min, numbers[i].max);
			return table_blame(source, err);
		}
	}
	if (!*name || strlen(name) >= sizeof(row->workload)) {
		error_set(err, "a workload's name is 1 to %zu bytes long",
			  sizeof(row->workload) - 1);
		return table_blame(source, err);
	}
	TEXT_CLEAN(row->workload, name);
	TEXT_CLEAN(row->app, table_text(source, columns->app));
	row->clock_mhz = (uint32_t)lround(values[CLOCK]);
	row->runtime_s = values[RUNTIME];
	row->sm_pct = values[SM];
	row->dram_pct = values[DRAM];
	row->power_w = values[POWER];
	if (*trace &&
	    !(row->trace = strdup(
		      *trace == '/' ? trace
				    : path_of("%s/%s", columns->dir.text, trace)
					      .text)))
		return fail_memory(err);
	return 0;
}

static int read_rows(struct table *source, const char *path,
		     struct sweep_table *table, struct error *err)
{
	struct columns columns = { .dir = path_parent(path) };
	int more;

	if (find_columns(source, &columns, err) < 0)
		return -1;
	while ((more = table_next(source, err)) == 1) {
		struct sweep_row *rows =
			array_grow(table->rows, table->count, sizeof(*rows));

		if (!rows)
			return fail_memory(err);
		table->rows = rows;
		if (read_row(source, &columns, &rows[table->count], err) < 0)
			return -1;
		if (rows[table->count].clock_mhz > table->top_mhz)
			table->top_mhz = rows[table->count].clock_mhz;
		table->count++;
	}
	return more;
}

static int by_workload_and_clock(const void *left, const void *right)
{
	const struct sweep_row *a = left;
	const struct sweep_row *b = right;
	int order = strcmp(a->workload, b->workload);

	return order ? order : (int)a->clock_mhz - (int)b->clock_mhz;
}

int sweep_table_read(const char *path, struct sweep_table *table,
		     struct error *err)
{
	struct table *source = table_open(path, err);
	int rc;

	*table = (struct sweep_table){ 0 };
	if (!source)
		return -1;
	rc = read_rows(source, path, table, err);
	table_close(source);
	if (rc < 0)
		return -1;
	if (!table->count)
		return fail(err, "%s has no rows", path);
	qsort(table->rows, table->count, sizeof(*table->rows),
	      by_workload_and_clock);
	return 0;
}

int sweep_table_measure(struct sweep_table *table, double tdp_w,
			struct error *err)
{
	for (size_t i = 0; i < table->count; i++) {
		struct sweep_row *row = &table->rows[i];
		struct power_log log = { .tdp_w = tdp_w };

		if (!row->trace)
			continue;
		if (power_log_read(row->trace, &log, err) < 0)
			return -1;
		if (!(row->profile = malloc(sizeof(*row->profile))))
			return fail_memory(err);
		*row->profile = log.profile;
		if (isnan(row->power_w))
			row->power_w = log.power_w;
	}
	return 0;
}

void sweep_table_clear(struct sweep_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->rows[i].trace);
		free(table->rows[i].profile);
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
