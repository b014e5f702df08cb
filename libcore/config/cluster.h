/* [cluster]: how many nodes share one store, and how long it keeps things. */
#ifndef MINOS_CONFIG_CLUSTER_H
#define MINOS_CONFIG_CLUSTER_H

#include "config/limits.h"
#include "util/field.h"

#define SECONDS_PER_DAY 86400.0

struct cluster_settings {
	/* On a file system that every node mounts; "" for a single host. */
	char shared_dir[CONFIG_PATH_SIZE];
	/* The account that touches shared_dir, for root squash; "" for root. */
	char user[CONFIG_NAME_SIZE];
	double partial_s; /* between records of a job that is still running */
	uint32_t outbox_records;

	/* Shell commands that copy "$1" to "$2"; "" to use the mount. */
	char ship_command[CONFIG_PATH_SIZE];
	char fetch_command[CONFIG_PATH_SIZE];
	double transfer_s; /* the deadline for shipping, and for fetching */

	double overdue_s;   /* of silence, after which a run is closed */
	double snapshot_s;  /* the least time between two snapshots */
	double stale_s;	    /* the age at which nodes refuse a snapshot */
	double user_file_s; /* the least time between two files for one user */
	uint32_t user_file_jobs;

	double keep_jobs_days;
	double keep_timelines_days;
	double keep_one_offs_days;
};

extern const struct field cluster_settings_fields[];
extern const struct cluster_settings cluster_defaults;

#endif
