#include "cli/output.h"

#include <stdio.h>

#include "cli/csv.h"
#include "cli/layout.h"

enum ink output_ink(const json_t *value, enum style style)
{
	return style == STYLE_ALARM && (json_is_true(value) ||
					json_number_value(value) != 0)
		       ? INK_ALARM
		       : INK_PLAIN;
}

void output_json(const json_t *value)
{
	json_dumpf(value, stdout,
		   JSON_INDENT(2) | JSON_REAL_PRECISION(OUTPUT_DIGITS));
	putchar('\n');
}

void output_table(const json_t *rows, const struct column *columns)
{
	struct layout layout;
	json_t *row;
	size_t i;

	layout_plan(&layout, columns, rows, true);
	layout_print_heading(&layout);
	json_array_foreach (rows, i, row)
		layout_print_row(&layout, row);
	layout_print_footer(&layout, json_array_get(rows, 0));
}

void output_detail(const char *heading, int heading_width, const char *text,
		   enum ink ink)
{
	printf("%s%*s", heading, heading_width + 2 - terminal_measure(heading),
	       "");
	terminal_use(ink);
	terminal_wrap(text, heading_width + 2);
	terminal_use(INK_PLAIN);
}

void output_details(const json_t *object, const struct column *columns)
{
	int width = 0;

	for (const struct column *column = columns; column->key; column++)
		if (terminal_measure(column->heading) > width)
			width = terminal_measure(column->heading);
	for (const struct column *column = columns; column->key; column++) {
		const json_t *value = json_object_get(object, column->key);

		if (value && !json_is_null(value))
			output_detail(column->heading, width,
				      cell_format(value, column->style).text,
				      output_ink(value, column->style));
	}
}

/* Without a row to take the keys from, the header is that of COLUMNS. */
static void print_csv(const json_t *rows, const struct column *columns)
{
	json_t *first = json_array_get(rows, 0);
	json_t *keys = first ? json_incref(first) : json_object();
	json_t *row;
	size_t i;

	for (; !first && columns->key; columns++)
		json_object_set_new(keys, columns->key, json_null());
	csv_print_header(keys);
	json_array_foreach (rows, i, row)
		csv_print_row(keys, row);
	json_decref(keys);
}

int output_rows(enum format format, json_t *rows, const struct column *columns)
{
	if (!rows)
		return -1;
	if (format == FORMAT_JSON)
		output_json(rows);
	else if (format == FORMAT_CSV)
		print_csv(rows, columns);
	else
		output_table(rows, columns);
	json_decref(rows);
	return 0;
}

int output_object(enum format format, json_t *object,
		  const struct column *columns)
{
	if (!object)
		return -1;
	if (format == FORMAT_JSON)
		output_json(object);
	else
		output_details(object, columns);
	json_decref(object);
	return 0;
}
