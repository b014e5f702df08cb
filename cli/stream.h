/* Printing a cursor's rows as they come. Each stops if the output fails. */
#ifndef MINOS_CLI_STREAM_H
#define MINOS_CLI_STREAM_H

#include "cli/output.h"
#include "store/cursor.h"

/* An array, with a row to a line. */
int stream_json(struct cursor *cursor, struct error *err);

int stream_csv(struct cursor *cursor, bool header, struct error *err);

/* The first rows set the widths. */
int stream_table(struct cursor *cursor, const struct column *columns,
		 bool header, struct error *err);

#endif
