/*
 * Printing results. A result is a JSON value; JSON and CSV show all of it, and
 * text shows the columns chosen for people.
 */
#ifndef MINOS_CLI_OUTPUT_H
#define MINOS_CLI_OUTPUT_H

#include "cli/terminal.h"
#include "util/cell.h"

/* Significant digits in JSON and CSV. */
#define OUTPUT_DIGITS 12

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
};

enum ink output_ink(const json_t *value, enum style style);

void output_json(const json_t *value);

/* An array of objects, as a table that fits the terminal. */
void output_table(const json_t *rows, const struct column *columns);

/* A heading, and clean TEXT wrapped beside it. */
void output_detail(const char *heading, int heading_width, const char *text,
		   enum ink ink);

/* One object, a line for each column that is not null. */
void output_details(const json_t *object, const struct column *columns);

/*
 * An array of objects, or one object, in FORMAT. These take over the value;
 * for NULL, the result of a failure, they return -1.
 */
int output_rows(enum format format, json_t *rows, const struct column *columns);
int output_object(enum format format, json_t *object,
		  const struct column *columns);

#endif
