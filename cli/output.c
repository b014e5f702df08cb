#include "cli/output.h"

#include <math.h>
#include <stdio.h>

#include "cli/csv.h"
#include "cli/layout.h"
#include "util/text.h"

static void format_energy(struct cell *cell, double joules)
{
	if (fabs(joules) >= 3.6e9)
		TEXT_FORMAT(cell->text, "%.2f MWh", joules / 3.6e9);
	else if (fabs(joules) >= 3.6e6)
		TEXT_FORMAT(cell->text, "%.2f kWh", joules / 3.6e6);
	else
		TEXT_FORMAT(cell->text,
			    fabs(joules) >= 3.6e4 ? "%.1f Wh" : "%.3f Wh",
			    joules / 3.6e3);
}

static void format_duration(struct cell *cell, double seconds)
{
	long whole = lround(seconds);

	if (seconds < 600)
		TEXT_FORMAT(cell->text, "%.2f s", seconds);
	else
		TEXT_FORMAT(cell->text, "%ld:%02ld:%02ld", whole / 3600,
			    whole / 60 % 60, whole % 60);
}

struct cell output_cell(const json_t *value, enum style style)
{
	double number = json_is_boolean(value) ? json_is_true(value)
					       : json_number_or_nan(value);
	struct cell cell = { "-" };

	if (json_is_string(value))
		TEXT_CLEAN(cell.text, json_string_value(value));
	else if (isnan(number))
		return cell;
	else if (style == STYLE_YES_NO || style == STYLE_ALARM)
		TEXT_COPY(cell.text, number != 0 ? "yes" : "no");
	else if (style == STYLE_ENERGY)
		format_energy(&cell, number);
	else if (style == STYLE_DURATION)
		format_duration(&cell, number);
	else if (style == STYLE_TEXT)
		TEXT_FORMAT(cell.text, "%.10g", number);
	else
		TEXT_FORMAT(cell.text, "%.*f%s",
			    style == STYLE_WHOLE   ? 0
			    : style == STYLE_RATIO ? 3
						   : 1,
			    number, style == STYLE_PERCENT ? "%" : "");
	return cell;
}

enum ink output_ink(const json_t *value, enum style style)
{
	return style == STYLE_ALARM && (json_is_true(value) || json_number_value(value) != 0)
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
				      output_cell(value, column->style).text,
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
