/* [simulated]: what simulated GPUs are like. */
#ifndef MINOS_CONFIG_SIMULATED_H
#define MINOS_CONFIG_SIMULATED_H

#include "config/limits.h"
#include "policy/workload.h"
#include "util/field.h"

struct simulated_settings {
	char dir[CONFIG_PATH_SIZE];
	uint32_t count;
	char model[GPU_MODEL_SIZE];
	double tdp_w;
	double idle_w;
	uint32_t min_mhz;
	uint32_t top_mhz;
};

extern const struct field simulated_settings_fields[];
extern const struct simulated_settings simulated_defaults;

#endif
