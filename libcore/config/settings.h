/* The sections of minos.conf. docs/configuration.md describes each key. */
#ifndef MINOS_CONFIG_SETTINGS_H
#define MINOS_CONFIG_SETTINGS_H

#include <sched.h>

#include "config/cluster.h"
#include "config/gpu.h"
#include "config/host.h"
#include "config/simulated.h"
#include "policy/goal.h"
#include "policy/workload.h"
#include "profile/profile.h"

#define CONFIG_MAX_RULES 32
#define CONFIG_MAX_PATTERNS 16

/* Whose caps are only recorded, not applied. */
enum advisory {
	ADVISORY_NO,
	ADVISORY_YES, /* of jobs that get the site's default policy */
	ADVISORY_ALL, /* of jobs that ask for a policy too */
};

struct policy_settings {
	struct objective default_policy;
	enum advisory advisory;
	enum method method;
	double slowdown_pct;
	double max_slowdown_pct;
	struct power_bound power;
	double max_power_ratio;
	uint32_t floor_mhz;
	double max_util_distance;
	double max_spike_distance;
	bool cap_interactive;
	char trusted_users[CONFIG_LIST_SIZE];
	double min_runtime_s;
};

/* An empty list matches every job. */
struct rule {
	char name[CONFIG_NAME_SIZE];
	char partition[CONFIG_LIST_SIZE];
	char account[CONFIG_LIST_SIZE];
	char reservation[CONFIG_LIST_SIZE];
	char nodes[CONFIG_LIST_SIZE];
	double canary_pct;
	struct objective default_policy;
	enum advisory advisory;
	bool sets_policy;
	bool sets_advisory;
};

/* POSIX extended regular expressions that are known to compile. */
struct patterns {
	char items[CONFIG_MAX_PATTERNS][CONFIG_PATH_SIZE];
	size_t count;
};

struct identity_settings {
	struct patterns ignore;
};

struct node_settings {
	char name[CONFIG_NAME_SIZE];
	char state_dir[CONFIG_PATH_SIZE];
	char helper_dir[CONFIG_PATH_SIZE];
	char log_file[CONFIG_PATH_SIZE];
	double timeout_s;
	double poll_s;
	bool ask_controller;
	bool admin_comment;
};

struct guard_settings {
	bool enabled;
	double probe_s;
	uint32_t max_nodes;
};

struct store_settings {
	char path[CONFIG_PATH_SIZE];
	/* No key: "minos run" was given a store that is not the site's. */
	bool aside;
};

struct sampler_settings {
	double period_ms;
	double max_duty_pct;
	cpu_set_t cpus; /* empty leaves it to the kernel */
	enum filter filter;
	double window_s;
	double checkpoint_s;
	char trace_dir[CONFIG_PATH_SIZE];
	uint32_t trace_limit_mib;
};

struct config {
	char path[CONFIG_PATH_SIZE]; /* the file that was read, or "" */
	struct policy_settings policy;
	struct rule rules[CONFIG_MAX_RULES];
	size_t rule_count;
	struct identity_settings identity;
	struct node_settings node;
	struct guard_settings guard;
	struct store_settings store;
	struct cluster_settings cluster;
	struct host_settings host;
	struct gpu_settings gpu;
	struct sampler_settings sampler;
	struct simulated_settings simulated;
};

/* A FIELD_STRUCT for each [section], and the keys of a [rule NAME]. */
extern const struct field config_sections[];
extern const struct field rule_fields[];

/* CONFIG must be all zeros. */
void config_set_defaults(struct config *config);

#endif
