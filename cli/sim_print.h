/* A simulation's results, for people. */
#ifndef MINOS_CLI_SIM_PRINT_H
#define MINOS_CLI_SIM_PRINT_H

#include "util/json.h"

/* RESULT is what `sim run --json` prints; SUMMARIES lists its policies. */
void sim_print(const json_t *result, const json_t *summaries);

#endif
