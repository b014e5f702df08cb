/*
 * One node's account of one run. The prolog begins it, the sampler fills it in,
 * the epilog ends it, and the store merges the records of a job's nodes.
 */
#ifndef MINOS_JOB_RECORD_H
#define MINOS_JOB_RECORD_H

#include "gpu/identity.h"
#include "job/terms.h"
#include "job/timeline.h"
#include "policy/policy.h"
#include "util/json.h"

#define RECORD_ID_SIZE 33
#define RECORD_MAX_SEGMENTS 32
#define RECORD_MAX_MOVES 48

enum ending {
	ENDING_UNKNOWN,
	ENDING_COMPLETED,
	ENDING_FAILED,
	ENDING_KILLED, /* by a signal, for a cause that Slurm did not give */
	ENDING_CANCELLED,
	ENDING_TIMEOUT,
	ENDING_PREEMPTED,
	ENDING_REQUEUED,
	ENDING_NODE_FAIL,
};

extern const char *const ending_names[];

/* All the time that the run spent under one cap, or at the top clock. */
struct segment {
	uint32_t clock_mhz;
	double duration_s;
	double energy_j; /* of all the job's GPUs here, idle time included */
	double progress; /* by the job's own counter; 0 if it keeps none */
	struct profile profile;
};

/* A change of cap during the run. The guard's brief probes are not moves. */
struct move {
	double at_s;
	uint32_t from_mhz;
	uint32_t to_mhz;
	char reason[160];
};

enum host_source {
	HOST_SOURCE_NONE,
	HOST_SOURCE_MEASURED,
	HOST_SOURCE_MODEL,
	HOST_SOURCE_CONSTANT,
};

extern const char *const host_source_names[];

struct gpu_account {
	struct gpu_id id;
	double energy_j;
	double active_s; /* 0 for a GPU that stayed idle */
	uint64_t rejected_readings;
	/* How well its reader kept time. */
	uint64_t wakeups;
	uint64_t missed_ticks;
	double lateness_s; /* summed over the wake-ups */
	/* Its sensor also covers another job's GPU, so its power is left out.
	 */
	bool shares_sensor;
};

/* The job's GPUs on this node, which are alike unless the run says otherwise.
 */
struct hardware {
	char model[GPU_MODEL_SIZE];
	char driver[CONFIG_NAME_SIZE];
	bool simulated;
	double tdp_w;
	double power_limit_w; /* in force at the start; NAN if unknown */
	uint32_t min_mhz;
	uint32_t top_mhz;
};

struct run {
	char id[RECORD_ID_SIZE]; /* random, so that resending is harmless */
	char boot_id[40];
	double started_at; /* seconds since 1970 */
	/* From the job's first step to its last exit; NAN if unknown. */
	double runtime_s;
	uint32_t cap_mhz; /* as the job started; 0 for none */
	char cap_method[16];
	enum ending ending;
	bool sampled;	/* the sampler saw the run to its end */
	bool suspended; /* so its run time says nothing of the clock */
	bool partial;	/* sent while it runs; the final one has the same id */
	bool changed;	/* its profile left the workload's recorded one */
	double guard_slowdown_pct; /* estimated by the guard; NAN if it could
				      not */
	double host_energy_j;	   /* the job's share, without its GPUs */
	enum host_source host_source;
	bool learnable; /* long enough to be learnt from */
	/* Why the samples are no evidence of the workload at the clock, or "".
	 */
	char disturbance[REASON_SIZE];
};

struct record {
	struct run run;
	struct job job;
	struct terms terms;
	struct hardware hardware;
	struct decision decision;
	struct gpu_account gpus[GPU_MAX];
	size_t gpu_count;
	struct move moves[RECORD_MAX_MOVES];
	size_t move_count;
	struct timeline timeline; /* kept on the first node only */
	struct segment segments[RECORD_MAX_SEGMENTS];
	size_t segment_count;
};

/* The segment at CLOCK_MHZ, new if need be; NULL if there is no room. */
struct segment *record_segment(struct record *record, uint32_t clock_mhz);

/* The time that its segments cover. */
double record_duration_s(const struct record *record);

/* Keeps the first cause given. */
void record_disturb(struct record *record, const char *format, ...)
	PRINTF_LIKE(2);

/* NULL if memory is short. */
json_t *record_to_json(const struct record *record);
int record_from_json(const json_t *json, struct record *record,
		     struct error *err);

int record_save(const struct record *record, const char *path,
		enum file_durability durability, struct error *err);

/* On failure errno is ENOENT for a missing file, and EINVAL for a bad one. */
int record_load(struct record *record, const char *path, struct error *err);

#endif
