/* Reading a table with a header, one row at a time. */
#ifndef MINOS_FORMATS_TABLE_H
#define MINOS_FORMATS_TABLE_H

#include <stddef.h>

#include "util/error.h"

struct table;

/* A PATH of "-" is standard input. Returns NULL on failure. */
struct table *table_open(const char *path, struct error *err);
void table_close(struct table *table);

/* The position of the column NAME, in any case, or -1. */
int table_column(const struct table *table, const char *name);

/* The same, but its absence is an error. */
int table_require(const struct table *table, const char *name,
		  struct error *err);

/* Returns 1 with a new row, 0 at the end, or -1. */
int table_next(struct table *table, struct error *err);

/* A cell of the present row, trimmed. "" for column -1, or past the row's end.
 */
const char *table_text(const struct table *table, int column);

/* An empty cell is NAN. */
int table_number(const struct table *table, int column, double *value,
		 struct error *err);

/* Puts the file and the present line before the message in ERR; returns -1. */
int table_blame(const struct table *table, struct error *err);

#endif
