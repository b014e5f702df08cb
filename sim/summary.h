/* An outcome in figures, under the names that docs/simulator.md explains. */
#ifndef MINOS_SIM_SUMMARY_H
#define MINOS_SIM_SUMMARY_H

#include "sim/scenario.h"

/*
 * BASELINE is the outcome of the same scenario without Minos. Both of these
 * return a new value, or NULL if memory is short.
 */
json_t *sim_summary(const struct sim_scenario *scenario,
		    const struct sim_outcome *outcome,
		    const struct sim_outcome *baseline);

/* A list with an object for each gang, or job alone, that ran. */
json_t *sim_summary_runs(const struct sim_scenario *scenario,
			 const struct sim_outcome *outcome,
			 const struct sim_outcome *baseline);

#endif
