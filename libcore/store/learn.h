/* Growing a workload's curve. Private to store/; call inside a transaction. */
#ifndef MINOS_STORE_LEARN_H
#define MINOS_STORE_LEARN_H

#include "job/record.h"
#include "store/store.h"

struct point_key {
	int64_t workload_id;
	bool pinned;
	uint32_t clock_mhz;
};

/* ENERGY_J, which may be NAN, is over GPU_S. */
int store_add_to_point(struct store *store, const struct point_key *key,
		       double gpu_s, double energy_j,
		       const struct profile *profile, struct error *err);

int store_add_timing(struct store *store, const struct point_key *key,
		     double runtime_s, struct error *err);

/* Brings up to date what a workload's row derives from its curve. */
int store_refresh_workload(struct store *store, int64_t workload_id,
			   struct error *err);

/* Takes from a run, whose nodes have all reported, what it is evidence of. */
int store_learn(struct store *store, int64_t run_id,
		const struct hardware *hardware, struct error *err);

#endif
