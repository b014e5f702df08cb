/*
 * The guard checks a run's bound while it runs, and moves its cap. It is a pure
 * state machine, which sees only what a sensor shows: the sampler and the
 * simulator both drive it. docs/guard.md explains the method.
 */
#ifndef MINOS_GUARD_GUARD_H
#define MINOS_GUARD_GUARD_H

#include "guard/phases.h"
#include "guard/plan.h"

/* What the job's working GPUs did, on average, under guard.clock_mhz. */
struct guard_window {
	double duration_s;
	double busy_share; /* of the time; the next two are means over that */
	double sm_pct;
	double dram_pct;
	const struct histogram *spikes; /* may be NULL but for GUARD_POWER */
};

/* Private: sums over windows. */
struct guard_sums {
	double duration_s;
	double busy_s;
	double sm_pct_s;
	double dram_pct_s;
};

enum guard_stage {
	GUARD_STAGE_PROFILE, /* a first run, at the top clock */
	GUARD_STAGE_HOLD,
	/* A probe, in this order. */
	GUARD_STAGE_BEFORE,
	GUARD_STAGE_RISE,
	GUARD_STAGE_UNCAPPED,
	GUARD_STAGE_FALL,
	GUARD_STAGE_AFTER,
};

struct guard {
	/* The caller reads these. */
	uint32_t clock_mhz; /* to put in force now; the top clock is no cap */
	uint32_t cap_mhz;   /* the same, but for probes */
	char reason[160];   /* for the last change of cap_mhz */

	struct guard_plan plan;
	const struct clock_grid *grid;
	enum guard_stage stage;
	double stage_left_s;
	struct guard_sums in_stage;
	struct guard_sums in_run;
	struct guard_sums
		at_last_look; /* in_run, when a first run was not steady */
	double stretch_s;     /* busy time, weighted by top / clock - 1 */
	double moved_at_s;
	double probe_at_s;
	double rate_before;
	double rate_uncapped;
	double restlessness; /* the recent share of windows that change phase */
	bool widened;
	bool noticed_change;
	struct phases phases;
	struct histogram spikes; /* since the last look at them */
};

enum guard_event {
	GUARD_STEADY,
	GUARD_PROBED, /* clock_mhz has changed, for a moment or back again */
	GUARD_MOVED,  /* cap_mhz and clock_mhz have changed */
	GUARD_ASKS,   /* for a first run's cap: call guard_answer */
};

/* GRID must outlive the guard. */
void guard_start(struct guard *guard, const struct guard_plan *plan,
		 const struct clock_grid *grid);

/*
 * The longest that the next window should be; infinite if the guard is off.
 * Shorter windows do no harm, and let it notice a change of phase sooner.
 */
double guard_wait_s(const struct guard *guard);

enum guard_event guard_step(struct guard *guard,
			    const struct guard_window *window);

/* DECISION is the policy's for the profile so far (see guard_first_target). */
enum guard_event guard_answer(struct guard *guard,
			      const struct decision *decision);

/* The slowdown so far, as the probes show it; NAN without enough of them. */
double guard_slowdown_pct(const struct guard *guard);

/* Whether the run so far, taken whole, is unlike the workload's record. */
bool guard_sees_change(const struct guard *guard);

#endif
