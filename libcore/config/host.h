/* [host]: the power of everything in a node but its GPUs. */
#ifndef MINOS_CONFIG_HOST_H
#define MINOS_CONFIG_HOST_H

#include "config/limits.h"
#include "util/field.h"

struct host_settings {
	double power_w; /* where nothing better is known; 0 for unknown */
};

extern const struct field host_settings_fields[];
extern const struct host_settings host_defaults;

#endif
