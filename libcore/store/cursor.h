/* A query's rows, one at a time, so that memory does not grow with the store.
 */
#ifndef MINOS_STORE_CURSOR_H
#define MINOS_STORE_CURSOR_H

#include "store/store.h"
#include "util/json.h"

struct cursor;

/* Lists are of the query's column names, separated by commas. */
struct arrangement {
	const char *columns; /* NULL for all */
	/* "-" before a name reverses it. NULL for the query's own order. */
	const char *sort;
	uint32_t limit; /* 0 for none */
};

/* A query that store/ has built. The store must outlive it. */
struct query {
	const char *rows;  /* a SELECT */
	const char *order; /* its own, which also breaks the ties of a sort */
	/* The reverse, if a limit is to keep the last rows in that order. */
	const char *reverse_order;
};

/* NULL on failure, with errno EINVAL if ARRANGEMENT names no such column. */
struct cursor *cursor_open(struct store *store, const struct query *query,
			   const struct arrangement *arrangement,
			   struct error *err);
void cursor_close(struct cursor *cursor);

/* The name of a column, or NULL after the last. */
const char *cursor_key(const struct cursor *cursor, size_t column);

/* Returns 1 and a new object in *ROW, 0 after the last row, or -1. */
int cursor_next(struct cursor *cursor, json_t **row, struct error *err);

/* All rows as a new array. Closes CURSOR, which may be a NULL from a failure.
 */
json_t *cursor_collect(struct cursor *cursor, struct error *err);

#endif
