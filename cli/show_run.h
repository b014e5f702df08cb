/* minos show, for one start of one job. */
#ifndef MINOS_CLI_SHOW_RUN_H
#define MINOS_CLI_SHOW_RUN_H

#include "cli/command.h"

/* JOB is from store_find_run, and gains the keys that only show has. */
int show_run(const struct invocation *call, struct store *store, json_t *job,
	     struct error *err);

#endif
