#include "config/cluster.h"

const struct field cluster_settings_fields[] = {
	FIELD_PATH(struct cluster_settings, shared_dir),
	FIELD(struct cluster_settings, user),
	FIELD_RANGE(struct cluster_settings, partial_s, 0.1, 1e7),
	FIELD_END,
};

const struct cluster_settings cluster_defaults = {
	.partial_s = 3600,
};
