/* What the guard of one run may do, settled before the run starts. */
#ifndef MINOS_GUARD_PLAN_H
#define MINOS_GUARD_PLAN_H

#include "policy/policy.h"
#include "profile/profile.h"

#define GUARD_PROBE_S_DEFAULT 2.0
#define GUARD_MAX_NODES_DEFAULT 8

enum guard_mode {
	GUARD_OFF,
	GUARD_SLOWDOWN,
	GUARD_POWER,
};

struct guard_plan {
	enum guard_mode mode;
	double probe_s; /* one window of a probe; all other times scale with it
			 */
	double bound_pct;
	enum percentile percentile;
	double power_ratio;
	uint32_t start_mhz;
	uint32_t safe_mhz; /* within the bound whatever the program does */
	uint32_t floor_mhz;
	bool may_lower; /* below the clock that the policy chose */
	bool first_run; /* profile at the top clock, then ask for a cap */
	bool verified;	/* by earlier runs, so only watch for a change */
	/* The recorded profile, at the top clock; NAN if there is none. */
	double expected_sm_pct;
	double expected_dram_pct;
};

extern const struct field guard_plan_fields[];

/* The plan for a run that starts under DECISION, the answer to QUESTION. */
struct guard_plan guard_plan_make(const struct question *question,
				  const struct decision *decision,
				  double probe_s);

/* Whether PLAN may run on a job of NODES, where a site allows MAX_NODES. */
bool guard_plan_fits(const struct guard_plan *plan, uint32_t nodes,
		     uint32_t max_nodes);

/*
 * A workload of which only PROFILE, taken at the top of GRID, is known: the
 * target to ask about when a first run's profile is steady. It owns no memory.
 */
void guard_first_target(const struct profile *profile,
			const struct clock_grid *grid, double tdp_w,
			bool simulated, struct curve_point *top,
			struct workload *target);

#endif
