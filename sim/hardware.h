/* What a simulated node is like. The presets are the files in sim/hardware/. */
#ifndef MINOS_SIM_HARDWARE_H
#define MINOS_SIM_HARDWARE_H

#include "config/simulated.h"

/* How a chip heats up and throttles, and how its sensor averages. */
struct sim_heat {
	double watts_per_c; /* that its cooling removes */
	double settling_s;
	double throttle_c; /* where throttling starts */
	double halt_c;	   /* where it would be total */
	double sensor_window_s;
};

/* How a GPU slows under a limit on its power. */
struct sim_limit_response {
	double compute_exponent;
	double memory_loss;
	double memory_exponent;
};

/* All the sockets of a node together. */
struct sim_cpu {
	uint32_t cores;
	double idle_w;
	double dynamic_w; /* more, at full activity and the top clock */
	double min_mhz;
	double knee_mhz; /* below which memory-bound code slows faster */
	double top_mhz;
};

struct sim_hardware {
	struct simulated_settings gpu; /* count is for each node */
	struct sim_limit_response limit;
	struct sim_heat gpu_heat;
	struct sim_cpu cpu;
	struct sim_heat cpu_heat;
	double ambient_c;
	double gpu_limit_w; /* 0 for none */
	double cpu_limit_w; /* likewise */
};

/* What a hardware file leaves out: Joulie's defaults. */
extern const struct sim_hardware sim_hardware_defaults;

/* NAME is a preset, in any case, or else the path of a file like theirs. */
int sim_hardware_load(const char *name, struct sim_hardware *hardware,
		      struct error *err);

#endif
