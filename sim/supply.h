/* The meter on a cluster's supply, in a fixed size however long it runs. */
#ifndef MINOS_SIM_SUPPLY_H
#define MINOS_SIM_SUPPLY_H

#include "sim/hardware.h"

#define SUPPLY_SERIES_STEPS 512
#define SUPPLY_LEVELS 16384

struct sim_supply {
	/* What is drawn now. Whatever changes its draw adds the difference. */
	double cpu_w;
	double gpu_w;	/* the mean over spikes */
	double spike_w; /* more, if every GPU spiked at once */

	double now_s;
	double energy_j;
	double peak_w;
	double peak_spike_w;
	double peak_averaged_w; /* as the chips' own sensors report it */
	double step_s;		/* doubles whenever the series is full */
	double series_j[SUPPLY_SERIES_STEPS];

	const struct sim_hardware *hardware;
	double averaged_cpu_w;
	double averaged_gpu_w;
	double level_w;
	double time_at_level_s[SUPPLY_LEVELS];
};

/* Starts at time 0 with NODES idle nodes. HARDWARE must outlive it. */
void sim_supply_start(struct sim_supply *supply,
		      const struct sim_hardware *hardware, uint32_t nodes);

/* The present draw has lasted until NOW_S. */
void sim_supply_advance(struct sim_supply *supply, double now_s);

/* The power that was not exceeded for that SHARE of the time. */
double sim_supply_percentile_w(const struct sim_supply *supply, double share);

/* The mean power in a step of the series; NAN for one that has not begun. */
double sim_supply_step_w(const struct sim_supply *supply, size_t step);

#endif
