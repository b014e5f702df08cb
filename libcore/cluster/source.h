/* Where a prolog finds what is known of workloads. */
#ifndef MINOS_CLUSTER_SOURCE_H
#define MINOS_CLUSTER_SOURCE_H

#include "config/settings.h"
#include "store/store.h"

/*
 * The store on a single host, and on a cluster the node's copy of the snapshot,
 * unless that is stale. Touches only node-local files. NULL on failure.
 */
struct store *cluster_open_source(const struct config *config,
				  struct error *err);

#endif
