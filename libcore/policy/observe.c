#include "policy/observe.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/array.h"
#include "util/text.h"

/* A stint stands for its run only if it leaves little room for other phases. */
#define WHOLE_RUN_SHARE 0.9
/* A shorter stint at the top clock is mostly the program's start. */
#define YARDSTICK_SHARE 0.05

static void forget(struct workload *workload)
{
	workload_clear(workload);
	workload->history.count = 0;
	workload->histogram = (struct histogram){ 0 };
	workload->sensor_period_s = NAN;
	workload->source = UTIL_SOURCE_ACTIVITY;
	workload->sm_pct = workload->dram_pct = NAN;
}

void workload_init(struct workload *workload, uint64_t id)
{
	*workload = (struct workload){ .id = id };
	TEXT_FORMAT(workload->name, "#%" PRIu64, id);
	forget(workload);
}

/* A run that was cut short may have got no further than its first phase. */
static bool shows_change(const struct observation *run)
{
	return run->changed && (run->outcome == OUTCOME_COMPLETED ||
				run->outcome == OUTCOME_TIMED_OUT);
}

bool observation_voids(const struct observation *run, double known_tdp_w)
{
	/* Spikes are counted in shares of the TDP, and cannot be recounted. */
	return shows_change(run) || fabs(run->tdp_w - known_tdp_w) >= 1;
}

bool observation_is_usable(const struct observation *run)
{
	/* A run that changed on the way is a blend of two programs. */
	return run->stint_count == 1 ||
	       (run->stint_count && !shows_change(run));
}

bool observation_is_timed(const struct observation *run)
{
	return run->outcome == OUTCOME_COMPLETED && run->stint_count == 1 &&
	       run->runtime_s > 0;
}

static const struct stint *find_stint(const struct observation *run,
				      uint32_t clock_mhz)
{
	for (size_t i = 0; i < run->stint_count; i++)
		if (run->stints[i].clock_mhz == clock_mhz)
			return &run->stints[i];
	return NULL;
}

static double progress_rate(const struct stint *stint)
{
	return stint->progress > 0 && stint->duration_s > 0
		       ? stint->progress / stint->duration_s
		       : NAN;
}

static double memory_pct(const struct profile *profile)
{
	double span_s = fmax(profile->sampled_s, profile->active_s);

	return span_s > 0 ? profile->dram_pct_s / span_s : NAN;
}

/* The slowdown of a steered run by the job's own counter, or NAN. */
static double counted_slowdown_pct(const struct observation *run,
				   const struct stint *whole)
{
	const struct stint *top = find_stint(run, run->top_mhz);

	if (!top || top->duration_s < YARDSTICK_SHARE * whole->duration_s)
		return NAN;
	return 100 * (progress_rate(top) / progress_rate(whole) - 1);
}

struct trial observation_trial(const struct observation *run)
{
	bool steered = run->stint_count > 1;
	struct trial trial = {
		.setup = history_setup(run->driver, run->tdp_w, run->min_mhz,
				       run->top_mhz),
		.outcome = run->outcome,
		.start_mhz = steered ? run->start_mhz : run->stints->clock_mhz,
		.clock_mhz = steered ? run->end_mhz : run->stints->clock_mhz,
		.steered = steered,
		.runtime_s = run->runtime_s > 0 ? run->runtime_s : NAN,
		.time_limit_s = run->time_limit_s,
		.memory_pct = NAN,
		.progress_rate = NAN,
		.bound_pct = steered ? run->bound_pct : NAN,
		.estimate_pct = steered ? run->guard_slowdown_pct : NAN,
	};
	const struct stint *last = find_stint(run, trial.clock_mhz);
	struct stint whole = { 0 };
	double megacycles = 0;

	for (size_t i = 0; i < run->stint_count; i++) {
		const struct stint *stint = &run->stints[i];

		whole.duration_s += stint->duration_s;
		whole.progress += stint->progress;
		megacycles += stint->duration_s * stint->clock_mhz;
	}
	trial.mean_mhz = whole.duration_s > 0 ? megacycles / whole.duration_s
					      : trial.clock_mhz;
	/* A suspension would pass for slowness. */
	if (isnan(trial.runtime_s))
		return trial;
	if (last && last->duration_s >= WHOLE_RUN_SHARE * whole.duration_s) {
		trial.memory_pct = memory_pct(&last->profile);
		trial.progress_rate = progress_rate(last);
	}
	if (steered && isnan(trial.estimate_pct))
		trial.estimate_pct = counted_slowdown_pct(run, &whole);
	return trial;
}

/* The point at CLOCK_MHZ, new if need be; NULL if memory is short. */
static struct curve_point *make_point(struct workload *workload,
				      uint32_t clock_mhz)
{
	struct curve_point *points = workload->points;
	size_t count = workload->point_count;
	size_t at = 0;

	while (at < count && points[at].clock_mhz < clock_mhz)
		at++;
	if (at < count && points[at].clock_mhz == clock_mhz)
		return &points[at];
	points = array_grow(points, count, sizeof(*points));
	if (!points)
		return NULL;
	memmove(&points[at + 1], &points[at], (count - at) * sizeof(*points));
	points[at] = (struct curve_point){
		.clock_mhz = clock_mhz,
		.runtime_s = NAN,
		.power_w = NAN,
		.sm_pct = NAN,
		.dram_pct = NAN,
		.ratios = { NAN, NAN, NAN, NAN },
	};
	workload->points = points;
	workload->point_count++;
	return &points[at];
}

/* Moves *MEAN by SHARE of the way to VALUE. Either may be unknown. */
static void blend(double *mean, double value, double share)
{
	if (isnan(*mean))
		*mean = value;
	else if (isfinite(value))
		*mean += share * (value - *mean);
}

/* The store merges whole histograms; a point has room only for their means. */
static void add_stint(struct curve_point *point, const struct stint *stint)
{
	const struct profile *profile = &stint->profile;
	double share;

	if (!(stint->gpu_s > 0))
		return;
	point->gpu_s += stint->gpu_s;
	share = stint->gpu_s / point->gpu_s;
	blend(&point->power_w, stint->energy_j / stint->gpu_s, share);
	blend(&point->sm_pct, profile_sm_pct(profile), share);
	blend(&point->dram_pct, profile_dram_pct(profile), share);
	for (int i = 0; profile->samples && i < PERCENTILE_COUNT; i++) {
		double ratio = histogram_percentile(&profile->histogram,
						    (enum percentile)i);

		if (i == PERCENTILE_PEAK || isnan(ratio) ||
		    point->ratios[i] == 0)
			point->ratios[i] =
				fmax(point->ratios[i], fmax(ratio, 0));
		else
			blend(&point->ratios[i], ratio, share);
	}
}

static void add_timing(struct curve_point *point, double runtime_s)
{
	if (point->timed_runs < TIMINGS_KEPT)
		point->timed_runs++;
	blend(&point->runtime_s, runtime_s, 1.0 / point->timed_runs);
}

static void add_profile(struct workload *workload,
			const struct curve_point *top,
			const struct profile *profile)
{
	histogram_merge(&workload->histogram, &profile->histogram);
	if (isnan(workload->sensor_period_s))
		workload->sensor_period_s = profile_sensor_period_s(profile);
	/* A profiler's figures are not replaced by telemetry. */
	if (workload->source == UTIL_SOURCE_ACTIVITY) {
		workload->sm_pct = top->sm_pct;
		workload->dram_pct = top->dram_pct;
	}
}

int workload_observe(struct workload *workload, const struct observation *run,
		     struct error *err)
{
	struct trial trial;

	if (observation_voids(run, workload->tdp_w))
		forget(workload);
	if (workload->top_mhz != run->top_mhz)
		workload->histogram = (struct histogram){ 0 };
	workload->tdp_w = run->tdp_w;
	workload->min_mhz = run->min_mhz;
	workload->top_mhz = run->top_mhz;
	if (!observation_is_usable(run))
		return 0;
	for (size_t i = 0; i < run->stint_count; i++) {
		const struct stint *stint = &run->stints[i];
		struct curve_point *point =
			make_point(workload, stint->clock_mhz);

		if (!point)
			return fail_memory(err);
		add_stint(point, stint);
		if (observation_is_timed(run))
			add_timing(point, run->runtime_s);
		if (stint->clock_mhz == run->top_mhz)
			add_profile(workload, point, &stint->profile);
	}
	trial = observation_trial(run);
	workload->history.setup = trial.setup;
	history_add(&workload->history, &trial);
	return 0;
}
