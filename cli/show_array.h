/* minos show, for a whole array. */
#ifndef MINOS_CLI_SHOW_ARRAY_H
#define MINOS_CLI_SHOW_ARRAY_H

#include "cli/command.h"

/* TASK is the row of any of its tasks. */
int show_array(const struct invocation *call, struct store *store,
	       const json_t *task, struct error *err);

#endif
