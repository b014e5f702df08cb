#include "cli/csv.h"

#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "util/text.h"

static bool is_formula(const char *text)
{
	return strspn(text + strspn(text, " \""), "=+-@") > 0;
}

/*
 * An apostrophe keeps a spreadsheet from running text as a formula. Where the
 * locale separates by semicolons, a cell begins after each, quoted or not.
 */
static void print_text(const char *untrusted)
{
	char text[PATH_MAX];
	const char *quote;

	TEXT_CLEAN(text, untrusted);
	quote = strpbrk(text, ",;\"") ? "\"" : "";
	fputs(quote, stdout);
	for (const char *c = text; *c; c++) {
		if ((c == text || c[-1] == ';') && is_formula(c))
			putchar('\'');
		if (*c == '"')
			putchar('"');
		putchar(*c);
	}
	fputs(quote, stdout);
}

static void print_value(const json_t *value)
{
	if (json_is_string(value))
		print_text(json_string_value(value));
	else if (json_is_integer(value))
		printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	else if (json_is_real(value))
		printf("%.*g", OUTPUT_DIGITS, json_real_value(value));
	else if (json_is_boolean(value))
		putchar(json_is_true(value) ? '1' : '0');
}

/* The header, for a NULL ROW. */
void csv_print_row(json_t *keys, const json_t *row)
{
	const char *separator = "";
	const char *key;
	json_t *unused;

	json_object_foreach (keys, key, unused) {
		fputs(separator, stdout);
		if (row)
			print_value(json_object_get(row, key));
		else
			print_text(key);
		separator = ",";
	}
	putchar('\n');
}

void csv_print_header(json_t *keys)
{
	csv_print_row(keys, NULL);
}
