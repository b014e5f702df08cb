/* What a job's owner could do better. */
#ifndef MINOS_CLI_ADVICE_H
#define MINOS_CLI_ADVICE_H

#include "cli/command.h"

/* A new array of sentences, or NULL on failure. JOB is from store_find_run. */
json_t *advice_for(const struct config *config, struct store *store,
		   const json_t *job, struct error *err);

#endif
