#include "cli/stream.h"

#include <stdio.h>

#include "cli/csv.h"
#include "cli/layout.h"

/* Rows that set a table's widths: a few megabytes, and seldom outgrown. */
#define SAMPLE_ROWS 2000

/* main reports a failed write. */
static int next_row(struct cursor *cursor, json_t **row, struct error *err)
{
	return ferror(stdout) ? 0 : cursor_next(cursor, row, err);
}

int stream_json(struct cursor *cursor, struct error *err)
{
	bool first = true;
	json_t *row;
	int rc;

	for (; (rc = next_row(cursor, &row, err)) > 0; first = false) {
		fputs(first ? "[\n" : ",\n", stdout);
		json_dumpf(row, stdout, JSON_REAL_PRECISION(OUTPUT_DIGITS));
		json_decref(row);
	}
	/* After a failure, what was printed must not pass for the whole. */
	if (rc == 0)
		puts(first ? "[]" : "\n]");
	return rc;
}

int stream_csv(struct cursor *cursor, bool header, struct error *err)
{
	json_t *keys = json_object();
	json_t *row;
	int rc = 0;

	for (size_t i = 0; rc == 0 && cursor_key(cursor, i); i++)
		if (json_object_set_new(keys, cursor_key(cursor, i),
					json_null()) < 0)
			rc = fail_memory(err);
	if (rc == 0 && header)
		csv_print_header(keys);
	while (rc >= 0 && (rc = next_row(cursor, &row, err)) > 0) {
		csv_print_row(keys, row);
		json_decref(row);
	}
	json_decref(keys);
	return rc;
}

int stream_table(struct cursor *cursor, const struct column *columns,
		 bool header, struct error *err)
{
	json_t *sample = json_array();
	struct layout layout;
	json_t *row;
	int rc = 1;
	size_t i;

	while (rc > 0 && json_array_size(sample) < SAMPLE_ROWS &&
	       (rc = next_row(cursor, &row, err)) > 0)
		if (json_array_append_new(sample, row) < 0)
			rc = fail_memory(err);
	if (rc < 0)
		goto out;
	layout_plan(&layout, columns, sample, rc == 0);
	if (header)
		layout_print_heading(&layout);
	json_array_foreach (sample, i, row)
		layout_print_row(&layout, row);
	while (rc > 0 && (rc = next_row(cursor, &row, err)) > 0) {
		layout_print_row(&layout, row);
		json_decref(row);
	}
	layout_print_footer(&layout, json_array_get(sample, 0));
out:
	json_decref(sample);
	return rc;
}
