/* Where a prolog finds what is known of workloads. */
#ifndef MINOS_CLUSTER_SOURCE_H
#define MINOS_CLUSTER_SOURCE_H

#include "config/settings.h"
#include "store/store.h"

/* Touches only node-local files. Returns NULL on failure. */
struct store *cluster_open_source(const struct config *config,
				  struct error *err);

#endif
