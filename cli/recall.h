/* Loading the workload that a command line names. */
#ifndef MINOS_CLI_RECALL_H
#define MINOS_CLI_RECALL_H

#include "cli/command.h"
#include "store/workloads.h"

/* The first operand names it; GPU may be NULL. Clear KNOWLEDGE in any case. */
int recall_operand(const struct invocation *call, const char *gpu,
		   struct knowledge *knowledge, struct error *err);

#endif
