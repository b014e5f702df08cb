#include "formats/launch.h"

#include <math.h>
#include <stddef.h>

#include "util/array.h"

#define SIMDS_PER_COMPUTE_UNIT 4
/* Replayed passes disagree a little, so a profiler can report 103%. */
#define MAX_CREDIBLE_PCT 150
#define MAX_DURATION_S 1e7

#define PERCENT(stem, metric) \
	{ \
		stem, metric, QUANTITY_PERCENT, 1 \
	}
#define TIME(stem, metric, scale) \
	{ \
		stem, metric, QUANTITY_TIME, scale \
	}
#define COUNT(stem, metric) \
	{ \
		stem, metric, QUANTITY_PLAIN, 1 \
	}

static const struct metric_name names[] = {
	/* Nsight Compute: names, then labels from the newest to the oldest. */
	TIME("gpu__time_duration.sum", METRIC_DURATION, NAN),
	TIME("Duration", METRIC_DURATION, NAN),
	PERCENT("sm__throughput.avg.pct_of_peak_sustained_elapsed", METRIC_SM),
	PERCENT("Compute (SM) Throughput", METRIC_SM),
	PERCENT("Compute (SM) [%]", METRIC_SM),
	PERCENT("SM [%]", METRIC_SM),
	PERCENT("gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
		METRIC_DRAM),
	PERCENT("dram__throughput.avg.pct_of_peak_sustained_elapsed",
		METRIC_DRAM),
	PERCENT("DRAM Throughput", METRIC_DRAM),
	PERCENT("SOL DRAM", METRIC_DRAM),
	PERCENT("SOL FB", METRIC_DRAM),
	/* rocprof and rocprofiler-compute */
	TIME("BeginNs", METRIC_START, 1e-9),
	TIME("EndNs", METRIC_END, 1e-9),
	TIME("Start_Timestamp", METRIC_START, 1e-9),
	TIME("End_Timestamp", METRIC_END, 1e-9),
	PERCENT("VALUBusy", METRIC_SM),
	PERCENT("MfmaUtil", METRIC_MATRIX),
	PERCENT("MemUnitBusy", METRIC_MEMORY_UNIT),
	COUNT("FETCH_SIZE", METRIC_FETCHED_KIB),
	COUNT("WRITE_SIZE", METRIC_WRITTEN_KIB),
	COUNT("GRBM_GUI_ACTIVE", METRIC_ACTIVE_CYCLES),
	COUNT("SQ_ACTIVE_INST_VALU", METRIC_VECTOR_CYCLES),
	COUNT("SQ_VALU_MFMA_BUSY_CYCLES", METRIC_MATRIX_CYCLES),
	COUNT("TCC_EA_RDREQ_sum", METRIC_READS),
	COUNT("TCC_EA_RDREQ_32B_sum", METRIC_READS_32B),
	COUNT("TCC_EA_WRREQ_sum", METRIC_WRITES),
	COUNT("TCC_EA_WRREQ_64B_sum", METRIC_WRITES_64B),
	COUNT("TCC_EA0_RDREQ_sum", METRIC_READS),
	COUNT("TCC_EA0_RDREQ_32B_sum", METRIC_READS_32B),
	COUNT("TCC_EA0_RDREQ_128B_sum", METRIC_READS_128B),
	COUNT("TCC_BUBBLE_sum", METRIC_BUBBLES),
	COUNT("TCC_EA0_WRREQ_sum", METRIC_WRITES),
	COUNT("TCC_EA0_WRREQ_64B_sum", METRIC_WRITES_64B),
};

const struct metric_name *metric_find(const char *name, double *scale)
{
	struct name_key key = name_key_of(name);

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		*scale = names[i].scale;
		if (units_match(&key, names[i].stem, names[i].quantity, scale))
			return &names[i];
	}
	return NULL;
}

void launch_clear(struct launch *launch)
{
	for (size_t i = 0; i < METRIC_COUNT; i++)
		launch->metrics[i] = NAN;
}

void launch_set(struct launch *launch, enum metric metric, double value)
{
	double *own = &launch->metrics[metric];

	if (isnan(*own))
		*own = value;
	else if (metric >= METRIC_ACTIVE_CYCLES && !isnan(value))
		*own += value;
}

static double first_known(double preferred, double otherwise)
{
	return isnan(preferred) ? otherwise : preferred;
}

/* Like NVIDIA's figure, that of the busiest pipe. */
static double compute_pct(const double *metrics,
			  const struct gpu_capacity *capacity)
{
	double cycles = capacity->compute_units *
			metrics[METRIC_ACTIVE_CYCLES] / capacity->dies;
	double vector_pct = 100 * metrics[METRIC_VECTOR_CYCLES] / cycles;
	double matrix_pct = 100 * metrics[METRIC_MATRIX_CYCLES] /
			    (SIMDS_PER_COMPUTE_UNIT * cycles);

	return fmax(first_known(metrics[METRIC_SM], vector_pct),
		    first_known(metrics[METRIC_MATRIX], matrix_pct));
}

static double bytes_moved(const double *metrics)
{
	/* An MI300 counts its 128-byte reads as bubbles; an MI200 has none. */
	double reads_128b =
		first_known(metrics[METRIC_READS_128B],
			    first_known(metrics[METRIC_BUBBLES], 0));
	double read = 64 * metrics[METRIC_READS] + 64 * reads_128b -
		      32 * metrics[METRIC_READS_32B];
	double written =
		32 * metrics[METRIC_WRITES] + 32 * metrics[METRIC_WRITES_64B];

	return first_known(1024 * metrics[METRIC_FETCHED_KIB], read) +
	       first_known(1024 * metrics[METRIC_WRITTEN_KIB], written);
}

/* MemUnitBusy also counts what caches serve, so it is the last resort. */
static double memory_pct(const double *metrics, double duration_s,
			 const struct gpu_capacity *capacity)
{
	double moved_pct = 100 * bytes_moved(metrics) /
			   (1e9 * capacity->bandwidth_gb_s * duration_s);

	return first_known(metrics[METRIC_DRAM],
			   first_known(moved_pct, metrics[METRIC_MEMORY_UNIT]));
}

static int explain_absence(const double *metrics,
			   const struct launch_figures *figures,
			   struct error *err)
{
	bool no_sm = isnan(figures->sm_pct);

	if (no_sm ? !isnan(metrics[METRIC_VECTOR_CYCLES] +
			   metrics[METRIC_ACTIVE_CYCLES])
		  : !isnan(bytes_moved(metrics)))
		return fail(err,
			    "raw counters need the GPU's %s; name "
			    "rocprofiler-compute's sysinfo.csv with --sysinfo",
			    no_sm ? "cu_per_gpu" : "hbm_bw");
	return fail(err,
		    "there is no figure for %s utilization; collect VALUBusy "
		    "and MemUnitBusy with "
		    "rocprof, or the section SpeedOfLight with ncu",
		    no_sm ? "compute" : "memory");
}

int launch_derive(const struct launch *launch,
		  const struct gpu_capacity *capacity,
		  struct launch_figures *figures, struct error *err)
{
	const double *metrics = launch->metrics;
	double duration_s =
		first_known(metrics[METRIC_DURATION],
			    metrics[METRIC_END] - metrics[METRIC_START]);

	figures->duration_s = duration_s;
	figures->sm_pct = compute_pct(metrics, capacity);
	figures->dram_pct = memory_pct(metrics, duration_s, capacity);
	if (isnan(figures->sm_pct))
		return explain_absence(metrics, figures, err);
	if (isnan(duration_s))
		return fail(err, "the kernel has no duration; collect "
				 "gpu__time_duration.sum with ncu, or give "
				 "rocprof --timestamp on");
	if (!(duration_s > 0 && duration_s < MAX_DURATION_S))
		return fail(err, "the kernel's duration is %g s", duration_s);
	if (isnan(figures->dram_pct))
		return explain_absence(metrics, figures, err);
	if (fmin(figures->sm_pct, figures->dram_pct) < 0 ||
	    fmax(figures->sm_pct, figures->dram_pct) > MAX_CREDIBLE_PCT)
		return fail(err, "utilizations of %g%% and %g%% are impossible",
			    figures->sm_pct, figures->dram_pct);
	figures->sm_pct = fmin(figures->sm_pct, 100);
	figures->dram_pct = fmin(figures->dram_pct, 100);
	return 0;
}
