/*
 * Records wait here until they are safely in the store or in the cluster's
 * inbox, so a store or a file system that is locked, full or away loses
 * nothing.
 */
#ifndef MINOS_NODE_OUTBOX_H
#define MINOS_NODE_OUTBOX_H

#include "job/record.h"

/*
 * A run's later record replaces its partial one. Beyond [cluster]
 * outbox_records, a final record is logged as lost, which is no failure.
 */
int outbox_put(const struct config *config, const struct record *record,
	       struct error *err);

/*
 * On a single host, moves every waiting record into the store, and brings its
 * user's file up to date. On a cluster it leaves them for "minos ship". It is
 * in cluster/deliver.c, so that outbox_put needs no SQLite.
 */
int outbox_deliver(const struct config *config, struct error *err);

#endif
