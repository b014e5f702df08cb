/* Where the guard's evidence says that a cap should be. Private to guard/. */
#ifndef MINOS_GUARD_STEERING_H
#define MINOS_GUARD_STEERING_H

#include "guard/guard.h"

/* Times, in units of the plan's probe_s. */
#define SETTLE_PROBES 0.5 /* for a new clock to show in a lagging sensor */
#define PROBE_GAP_PROBES 1.5
#define PROBE_CYCLE_PROBES (3 + 2 * SETTLE_PROBES + PROBE_GAP_PROBES)

double steering_stretch(const struct guard *guard, uint32_t clock_mhz);

/* The cap for a phase of which nothing is known yet. */
uint32_t steering_first_cap(const struct guard *guard);

/* PHASE's present cap, unless the evidence for another is clear. */
uint32_t steering_slowdown_cap(const struct guard *guard, struct phase *phase);

/* Whether the run may have lost more time than the guard aims for. */
bool steering_is_behind(const struct guard *guard);

/* Whether more probes at the phase's cap are not urgent. */
bool steering_is_sure(const struct guard *guard, const struct phase *phase);

/* A lower cap, for spikes that reached RATIO under the present one. */
uint32_t steering_power_cap(const struct guard *guard, double ratio);

#endif
