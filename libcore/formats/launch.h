/* A profiler's metrics for one launch of a kernel. Private to formats/. */
#ifndef MINOS_FORMATS_LAUNCH_H
#define MINOS_FORMATS_LAUNCH_H

#include "formats/units.h"
#include "util/error.h"

enum metric {
	METRIC_DURATION,
	METRIC_START,
	METRIC_END,
	METRIC_SM,
	METRIC_MATRIX,
	METRIC_DRAM,
	METRIC_MEMORY_UNIT,
	METRIC_FETCHED_KIB,
	METRIC_WRITTEN_KIB,
	/* AMD's raw counters, which add up over the parts of a GPU. */
	METRIC_ACTIVE_CYCLES,
	METRIC_VECTOR_CYCLES,
	METRIC_MATRIX_CYCLES,
	METRIC_READS,
	METRIC_READS_32B,
	METRIC_READS_128B,
	METRIC_BUBBLES,
	METRIC_WRITES,
	METRIC_WRITES_64B,
	METRIC_COUNT,
};

struct metric_name {
	const char *stem;
	enum metric metric;
	enum quantity quantity;
	double scale; /* where no unit is given; NAN if none can be assumed */
};

/* NULL for a metric that we do not need. *SCALE heeds a unit in NAME. */
const struct metric_name *metric_find(const char *name, double *scale);

/* What raw counters are measured against. What is unknown is NAN. */
struct gpu_capacity {
	double compute_units;
	double dies;
	double bandwidth_gb_s;
};

/* What the profiler did not give is NAN. */
struct launch {
	double metrics[METRIC_COUNT];
};

struct launch_figures {
	double duration_s;
	double sm_pct;
	double dram_pct;
};

void launch_clear(struct launch *launch);
void launch_set(struct launch *launch, enum metric metric, double value);

/* Fails, saying what to collect, if the metrics do not suffice. */
int launch_derive(const struct launch *launch,
		  const struct gpu_capacity *capacity,
		  struct launch_figures *figures, struct error *err);

#endif
