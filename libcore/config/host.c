#include "config/host.h"

const struct field host_settings_fields[] = {
	FIELD_RANGE(struct host_settings, power_w, 0, 100000),
	FIELD_END,
};

const struct host_settings host_defaults = {
	.power_w = 0,
};
