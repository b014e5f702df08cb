/* The store's side of the exchange. */
#ifndef MINOS_CLUSTER_KEEPER_H
#define MINOS_CLUSTER_KEEPER_H

#include "cluster/intake.h"

/* The store, open to write, and the files that are made from it. */
struct keeper {
	struct shared shared;
	struct store *store;
	struct intake_totals intake;
	uint64_t closed_runs;
	uint64_t user_files;
	bool snapshot; /* a new one was published */
};

/*
 * Sets up a cluster's shared directory too. Close the keeper also on failure;
 * its totals stay.
 */
int keeper_open(struct keeper *keeper, const struct config *config,
		struct error *err);
void keeper_close(struct keeper *keeper);

/*
 * Merges what waits in the inbox, or on a single host in the outbox, and then
 * closes the runs that are overdue.
 */
int keeper_take_records(struct keeper *keeper, struct error *err);

/*
 * Publishes the snapshot, on a cluster, and as many users' files as are due and
 * fit before the deadline. Processes take turns.
 */
int keeper_publish(struct keeper *keeper, uint64_t deadline_ns,
		   struct error *err);

#endif
