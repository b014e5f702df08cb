/*
 * Learning from a run, in memory. The store persists the same rules, so that a
 * replay and the simulator learn as a site does.
 */
#ifndef MINOS_POLICY_OBSERVE_H
#define MINOS_POLICY_OBSERVE_H

#include "policy/workload.h"
#include "profile/profile.h"
#include "util/error.h"

/* Enough to average noise away; few enough to follow a changing program. */
#define TIMINGS_KEPT 16

/* All the time that a run spent at one clock, over all its nodes. */
struct stint {
	uint32_t clock_mhz;
	double duration_s;
	double gpu_s;	 /* the duration times the number of GPUs */
	double energy_j; /* over gpu_s; may be NAN */
	double progress; /* by the job's own counter; 0 if it keeps none */
	struct profile profile;
};

/* A run that was neither disturbed nor pinned. */
struct observation {
	const char *driver; /* may be NULL */
	double tdp_w;
	uint32_t min_mhz;
	uint32_t top_mhz;

	enum outcome outcome;
	double runtime_s;    /* NAN if unknown, or if the run was suspended */
	double time_limit_s; /* 0 if unknown */
	bool changed;	     /* its profile left the recorded one */

	const struct stint *stints;
	size_t stint_count;

	/* These four matter only if there are several stints. */
	uint32_t start_mhz;
	uint32_t end_mhz;
	double bound_pct; /* on slowdown; NAN if it was steered for power */
	double guard_slowdown_pct; /* NAN if the guard could not tell */
};

/* A workload that has never run. Release it with workload_clear. */
void workload_init(struct workload *workload, uint64_t id);

/*
 * Adds RUN to the workload's profile, curve and history. The workload must come
 * from workload_init or from the store. Fails only for lack of memory.
 */
int workload_observe(struct workload *workload, const struct observation *run,
		     struct error *err);

/* The rules, one by one. First: whether RUN voids all that went before. */
bool observation_voids(const struct observation *run, double known_tdp_w);

/* Whether its stints enter the curve, and its trial the history. */
bool observation_is_usable(const struct observation *run);

/* Whether its run time enters the curve. */
bool observation_is_timed(const struct observation *run);

/* RUN must be usable. */
struct trial observation_trial(const struct observation *run);

#endif
