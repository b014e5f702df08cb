/* Cutting a line of a table into cells. Private to formats/. */
#ifndef MINOS_FORMATS_ROW_H
#define MINOS_FORMATS_ROW_H

#include <stdbool.h>
#include <stddef.h>

/* A spreadsheet's limit, and six times rocprofiler-compute's widest table. */
#define ROW_MAX_CELLS 16384

/* Besides ',', ';', '\t' and '|', a delimiter is one of these. */
#define DELIMITER_SPACES ' '
#define DELIMITER_NONE '\n'

struct row {
	int count;
	int filled;  /* the count, less the empty cells at the end */
	int numeric; /* how many cells begin as numbers do */
	const char *cells[ROW_MAX_CELLS];
};

/* Unquotes and trims in place. False if there are too many cells. */
bool row_split(struct row *row, char *text, char delimiter);

/*
 * Whether TEXT ends within quotes. It begins within them if INSIDE, as the
 * second line of a cell does.
 */
bool row_ends_in_quotes(const char *text, char delimiter, bool inside);

/* The delimiter, other than spaces, that cuts TEXT most often. */
char row_likely_delimiter(const char *text);

#endif
