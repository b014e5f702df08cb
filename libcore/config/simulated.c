#include "config/simulated.h"

const struct field simulated_settings_fields[] = {
	FIELD_PATH(struct simulated_settings, dir),
	FIELD_RANGE(struct simulated_settings, count, 1, 64),
	FIELD(struct simulated_settings, model),
	FIELD_RANGE(struct simulated_settings, tdp_w, 1, 10000),
	FIELD_RANGE(struct simulated_settings, idle_w, 1, 10000),
	FIELD_RANGE(struct simulated_settings, min_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_RANGE(struct simulated_settings, top_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_END,
};

const struct simulated_settings simulated_defaults = {
	.dir = MINOS_STATE_DIR "/simulated",
	.count = 4,
	.model = "Simulated MI300X",
	.tdp_w = 750,
	.idle_w = 170,
	.min_mhz = 500,
	.top_mhz = 2100,
};
