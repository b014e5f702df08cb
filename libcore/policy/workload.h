/* What is known of a recurring job: its top-clock profile and scaling curve. */
#ifndef MINOS_POLICY_WORKLOAD_H
#define MINOS_POLICY_WORKLOAD_H

#include "policy/clocks.h"
#include "policy/history.h"
#include "profile/histogram.h"

#define WORKLOAD_NAME_SIZE 128
#define GPU_MODEL_SIZE 96
/* A curve needs this many clocks, the top among them, to steer by. */
#define CURVE_MIN_CLOCKS 3

enum util_source {
	UTIL_SOURCE_ACTIVITY, /* device telemetry */
	UTIL_SOURCE_KERNEL,   /* a profiler's per-kernel figures */
};

extern const char *const util_source_names[];

/* What is unknown is NAN. */
struct curve_point {
	uint32_t clock_mhz;
	uint32_t timed_runs;
	double runtime_s; /* the mean of the timed runs */
	double power_w;	  /* the mean of one GPU */
	double sm_pct;
	double dram_pct;
	/* Of power to TDP; 0 where power was sampled and never spiked. */
	double ratios[PERCENTILE_COUNT];
	double gpu_s; /* the time behind the means; may be 0 */
};

struct workload {
	uint64_t id;
	/* Safe to show to anyone: given by an admin, or else "#" and the id. */
	char name[WORKLOAD_NAME_SIZE];
	char app[WORKLOAD_NAME_SIZE]; /* workloads held out together, or "" */
	bool is_reference;
	bool simulated;
	double tdp_w;
	uint32_t min_mhz;
	uint32_t top_mhz;

	/* The profile at the top clock. What is unknown is NAN. */
	enum util_source source;
	double sm_pct;
	double dram_pct;
	double sensor_period_s;
	struct histogram histogram;

	/* The capped curve, by rising clock. */
	struct curve_point *points;
	size_t point_count;

	/* Its latest runs. Imports have none, and references need none. */
	struct run_history history;
};

/* Workloads of one GPU model. Owns them and their points. */
struct workload_set {
	struct workload *items;
	size_t count;
};

/* Frees the points. */
void workload_clear(struct workload *workload);
void workload_set_clear(struct workload_set *set);

/* NULL if the workload has not run at that clock. */
const struct curve_point *workload_point(const struct workload *workload,
					 uint32_t clock_mhz);

/* Run time at POINT over run time at the top clock, less one; or NAN. */
double workload_slowdown_pct(const struct workload *workload,
			     const struct curve_point *point);

/* GPU energy saved at POINT against the top clock; or NAN. */
double workload_saving_pct(const struct workload *workload,
			   const struct curve_point *point);

/* The same with a host that draws HOST_POWER_W for each GPU. */
double workload_node_saving_pct(const struct workload *workload,
				const struct curve_point *point,
				double host_power_w);

/* Of one GPU at the top clock; or NAN. */
double workload_top_power_w(const struct workload *workload);

/* Whether it has run times at CURVE_MIN_CLOCKS clocks, the top among them. */
bool workload_is_swept(const struct workload *workload);

/* A grid of just the clocks in the workload's curve. */
void workload_grid(const struct workload *workload, struct clock_grid *grid);

#endif
