/*
 * A snapshot is all that was learnt, as a file that never changes. Ingest
 * publishes it as snapshots/GENERATION.db, and each node keeps a copy.
 */
#ifndef MINOS_CLUSTER_SNAPSHOT_H
#define MINOS_CLUSTER_SNAPSHOT_H

#include "cluster/transport.h"
#include "store/store.h"

/*
 * Publishes a new one if one is due or the last is gone, and either way renews
 * the manifest, by which nodes know that ingest is alive.
 */
int snapshot_publish(const struct shared *shared, struct store *store,
		     bool *published, struct error *err);

/* Brings the node's copy up to date. On failure the old copy stays. */
int snapshot_fetch(const struct transport *transport, bool *fetched,
		   struct error *err);

#endif
