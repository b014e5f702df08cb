/* How a simulated program responds to a clock cap. */
#ifndef MINOS_SIM_RESPONSE_H
#define MINOS_SIM_RESPONSE_H

#include "config/settings.h"
#include "sim/gpu.h"

/* A synthetic stretch of a program, as it is at the top clock. */
struct sim_phase {
	double work_s;
	double clock_share; /* of its time, which grows as 1/f */
	double sm_pct;
	double dram_pct;
	double power_ratio; /* to the TDP, between spikes */
	double spike_ratio;
	double spike_share;
};

/*
 * A kind of program (compute, hybrid, memory or light), then any members to
 * change, as in "hybrid,work_s=3,dram_pct=40". To a struct sim_phase.
 */
int sim_phase_parse(const char *text, void *phase, struct error *err);

struct sim_load sim_phase_load(const struct sim_phase *phase,
			       const struct simulated_settings *hardware,
			       uint32_t clock_mhz);

/*
 * The load of a measured workload, interpolated between the clocks of its
 * curve, which must all have run times and include the top.
 */
struct sim_load sim_replay_load(const struct workload *workload,
				const struct simulated_settings *hardware,
				uint32_t clock_mhz);

#endif
