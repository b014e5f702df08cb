/* [cluster]: how many nodes share one store. */
#ifndef MINOS_CONFIG_CLUSTER_H
#define MINOS_CONFIG_CLUSTER_H

#include "config/limits.h"
#include "util/field.h"

struct cluster_settings {
	/* On a file system that every node mounts; "" for a single host. */
	char shared_dir[CONFIG_PATH_SIZE];
	/* The account that touches shared_dir, for root squash; "" for root. */
	char user[CONFIG_NAME_SIZE];
	double partial_s; /* between records of a job that is still running */
};

extern const struct field cluster_settings_fields[];
extern const struct cluster_settings cluster_defaults;

#endif
