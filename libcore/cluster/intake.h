/* Moving files of records into the store, exactly once. */
#ifndef MINOS_CLUSTER_INTAKE_H
#define MINOS_CLUSTER_INTAKE_H

#include "cluster/shared.h"
#include "store/store.h"

struct intake_totals {
	uint64_t merged;
	uint64_t duplicates;
	uint64_t rejected;
	uint64_t for_others; /* of those merged, the jobs of other users */
};

/*
 * Takes every file in DIR, a spool that belongs to the owner of SHARED. A file
 * is removed only after each of its records is committed or set aside, and the
 * store knows a record again, so this can be killed at any moment.
 */
int intake_drain(const struct shared *shared, struct store *store,
		 const char *dir, struct intake_totals *totals,
		 struct error *err);

#endif
