/* References for a simulated site that has swept none of its own. */
#ifndef MINOS_SIM_REFERENCES_H
#define MINOS_SIM_REFERENCES_H

#include "config/simulated.h"

/*
 * Each kind of program in sim/response.h, at the clocks that `minos sweep`
 * takes. Clear SET afterwards, also on failure.
 */
int sim_references_sweep(const struct simulated_settings *gpu,
			 struct workload_set *set, struct error *err);

#endif
