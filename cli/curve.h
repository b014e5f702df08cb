/* Printing a workload's scaling curve. */
#ifndef MINOS_CLI_CURVE_H
#define MINOS_CLI_CURVE_H

#include "cli/output.h"
#include "store/store.h"

int curve_print(struct store *store, int64_t workload_id, enum format format,
		struct error *err);

#endif
