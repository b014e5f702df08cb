#include "config/cluster.h"

const struct field cluster_settings_fields[] = {
	FIELD_PATH(struct cluster_settings, shared_dir),
	FIELD(struct cluster_settings, user),
	FIELD_RANGE(struct cluster_settings, partial_s, 0.1, 1e7),
	FIELD_RANGE(struct cluster_settings, outbox_records, 1, 1e6),
	FIELD(struct cluster_settings, ship_command),
	FIELD(struct cluster_settings, fetch_command),
	FIELD_RANGE(struct cluster_settings, transfer_s, 0.1, 3600),
	FIELD_RANGE(struct cluster_settings, overdue_s, 0, 1e8),
	FIELD_RANGE(struct cluster_settings, snapshot_s, 0, 1e7),
	FIELD_RANGE(struct cluster_settings, stale_s, 1, 1e8),
	FIELD_RANGE(struct cluster_settings, user_file_s, 0, 1e7),
	FIELD_RANGE(struct cluster_settings, user_file_jobs, 1, 1e5),
	FIELD_RANGE(struct cluster_settings, keep_jobs_days, 0, 1e5),
	FIELD_RANGE(struct cluster_settings, keep_timelines_days, 0, 1e5),
	FIELD_RANGE(struct cluster_settings, keep_one_offs_days, 0, 1e5),
	FIELD_END,
};

const struct cluster_settings cluster_defaults = {
	.partial_s = 3600,
	.outbox_records = 10000,
	.transfer_s = 120,
	.overdue_s = 2 * SECONDS_PER_DAY,
	.snapshot_s = 600,
	.stale_s = SECONDS_PER_DAY,
	.user_file_s = 120,
	.user_file_jobs = 500,
	.keep_jobs_days = 400,
	.keep_timelines_days = 60,
	.keep_one_offs_days = 45,
};
