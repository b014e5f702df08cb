#include "cli/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "util/text.h"

#define MAX_COLUMNS 32
#define JSON_DIGITS 12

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
	else if (style == STYLE_YES_NO)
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

void output_json(const json_t *value)
{
	json_dumpf(value, stdout,
		   JSON_INDENT(2) | JSON_REAL_PRECISION(JSON_DIGITS));
	putchar('\n');
}

static int characters(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

static void print_aligned(const char *text, const struct column *column,
			  int width)
{
	int padding = width - characters(text);
	bool last = !column[1].key;

	if (column->style == STYLE_TEXT || column->style == STYLE_YES_NO)
		printf("%s%*s", text, last ? 0 : padding, "");
	else
		printf("%*s%s", padding, "", text);
	fputs(last ? "\n" : "  ", stdout);
}

void output_table(const json_t *rows, const struct column *columns)
{
	int widths[MAX_COLUMNS];
	size_t count = 0;
	json_t *row;
	size_t r;

	for (; columns[count].key && count < MAX_COLUMNS; count++) {
		widths[count] = characters(columns[count].heading);
		json_array_foreach (rows, r, row) {
			int width = characters(
				output_cell(json_object_get(row,
							    columns[count].key),
					    columns[count].style)
					.text);

			if (width > widths[count])
				widths[count] = width;
		}
		print_aligned(columns[count].heading, &columns[count],
			      widths[count]);
	}
	json_array_foreach (rows, r, row)
		for (size_t c = 0; c < count; c++)
			print_aligned(output_cell(json_object_get(
							  row, columns[c].key),
						  columns[c].style)
					      .text,
				      &columns[c], widths[c]);
}

void output_details(const json_t *object, const struct column *columns)
{
	int width = 0;

	for (const struct column *column = columns; column->key; column++)
		if (characters(column->heading) > width)
			width = characters(column->heading);
	for (const struct column *column = columns; column->key; column++) {
		const json_t *value = json_object_get(object, column->key);

		if (value && !json_is_null(value))
			printf("%-*s  %s\n", width, column->heading,
			       output_cell(value, column->style).text);
	}
}

static void print_csv_cell(const json_t *value)
{
	struct cell cell = output_cell(value, STYLE_TEXT);
	bool quoted = strpbrk(cell.text, ",;\"");

	if (!json_is_string(value)) {
		fputs(json_is_number(value) || json_is_boolean(value)
			      ? cell.text
			      : "",
		      stdout);
		return;
	}
	fputs(quoted ? "\"" : "", stdout);
	/* A spreadsheet would run such a cell as a formula. */
	if (strspn(cell.text + strspn(cell.text, " "), "=+-@"))
		putchar('\'');
	for (const char *c = cell.text; *c; c++)
		printf(*c == '"' ? "\"%c" : "%c", *c);
	fputs(quoted ? "\"" : "", stdout);
}

/* Without a row to take the keys from, the header is that of COLUMNS. */
static void print_csv(const json_t *rows, const struct column *columns)
{
	json_t *first = json_array_get(rows, 0);
	const char *separator = "";
	const char *key;
	json_t *value;
	json_t *row;
	size_t r;

	for (; !first && columns->key; columns++, separator = ",")
		printf("%s%s", separator, columns->key);
	json_object_foreach (first, key, value) {
		printf("%s%s", separator, key);
		separator = ",";
	}
	putchar('\n');
	json_array_foreach (rows, r, row) {
		separator = "";
		json_object_foreach (first, key, value) {
			fputs(separator, stdout);
			print_csv_cell(json_object_get(row, key));
			separator = ",";
		}
		putchar('\n');
	}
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
