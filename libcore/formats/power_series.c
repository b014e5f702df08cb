#include "formats/power_series.h"

#include <math.h>

/* A step beyond both is a break between logs, or the clock being set. */
#define BREAK_S 60
#define BREAK_STEPS 10
/* GPUs draw from this to a thousand times this, so only one unit can fit. */
#define LEAST_GPU_POWER_W 3
/* Keeps a time within the meter's 64 bits of nanoseconds. */
#define MAX_SPAN_S 1e9

void power_series_start(struct power_series *series, double tdp_w,
			enum filter filter)
{
	*series = (struct power_series){
		.profiler = { .tdp_w = tdp_w, .filter = filter },
		.busy_pct = NAN,
		.memory_pct = NAN,
		.previous_time_s = NAN,
		.meter = { .tdp_w = tdp_w },
		.origin_time = NAN,
		.time_scale = NAN,
	};
}

/* Sensors of activity often give N/A for their first few readings. */
static void forget_presumed_work(struct power_series *series)
{
	struct profile *profile = &series->profile;

	series->knows_activity = true;
	profile->active_s = profile->sm_pct_s = profile->dram_pct_s = 0;
	if (!profile->histogram.spikes) {
		*profile = (struct profile){ 0 };
		series->profiler.seen_activity = false;
	}
}

static void fold(struct power_series *series, struct sample *sample)
{
	/* Without a figure for activity, no sample can be trimmed as idle. */
	if (isnan(sample->busy_pct))
		sample->busy_pct = 100;
	else if (!series->knows_activity)
		forget_presumed_work(series);
	profiler_add(&series->profiler, sample, &series->profile);
}

static void release_first(struct power_series *series, double duration_s)
{
	series->first.duration_s = duration_s;
	if (series->holds_first)
		fold(series, &series->first);
	series->holds_first = false;
}

/* Logs may be sorted newest first, so a step backward counts too. */
static double take_step(struct power_series *series, double time_s)
{
	double step_s = fabs(time_s - series->previous_time_s);
	double usual_s = series->usual_step_s;

	series->previous_time_s = time_s;
	if (!(step_s < MAX_SPAN_S) ||
	    (step_s > BREAK_S && usual_s > 0 && step_s > BREAK_STEPS * usual_s))
		return usual_s;
	if (step_s > 0)
		series->usual_step_s = step_s;
	return step_s;
}

static void add_power(struct power_series *series,
		      const struct power_reading *reading)
{
	double time_s = reading->time_unit_unknown ? NAN : reading->time_s;
	struct sample sample = { 1, reading->power_w, series->busy_pct,
				 series->memory_pct, reading->from_energy };

	if (series->readings == 1 && !isnan(time_s)) {
		series->previous_time_s = time_s;
		series->first = sample;
		series->holds_first = series->timed = true;
		return;
	}
	if (series->timed)
		sample.duration_s = take_step(series, time_s);
	/* A counter read twice in one tick gives the tool 0 W, or worse. */
	if (sample.from_energy && sample.duration_s == 0)
		return;
	release_first(series, sample.duration_s);
	fold(series, &sample);
}

/* Seconds, or their thousandths, millionths or billionths. */
static double fitting_time_scale(double energy_j, double ticks)
{
	double scale = 1;

	for (int i = 0; i < 3 && energy_j < LEAST_GPU_POWER_W * ticks * scale;
	     i++)
		scale /= 1e3;
	return scale;
}

static void set_origin(struct power_series *series,
		       const struct power_reading *reading)
{
	struct reading origin = READING_NONE;
	struct sample unused;

	series->origin_time = reading->time_s;
	series->origin_energy_j = origin.energy_j = reading->energy_j;
	series->meter.primed = false;
	meter_add(&series->meter, &origin, &unused);
}

/*
 * Returns whether the counter has moved since a reading whose age is known. One
 * that stood still at first was cached, and its first step would be a spike.
 */
static bool counter_is_running(struct power_series *series,
			       const struct power_reading *reading)
{
	double energy_j = reading->energy_j - series->origin_energy_j;
	double ticks = reading->time_s - series->origin_time;

	if (!isnan(series->time_scale))
		return true;
	if (ticks == 0)
		return false;
	if (ticks > 0 && energy_j > 0 && !series->counter_stood) {
		series->time_scale =
			reading->time_unit_unknown
				? fitting_time_scale(energy_j, ticks)
				: 1;
		return true;
	}
	series->counter_stood = ticks > 0 && energy_j == 0;
	set_origin(series, reading);
	return false;
}

static void add_energy(struct power_series *series,
		       const struct power_reading *reading)
{
	struct reading metered = READING_NONE;
	struct sample sample;
	double elapsed_s;

	series->timed = true;
	if (!counter_is_running(series, reading))
		return;
	elapsed_s =
		(reading->time_s - series->origin_time) * series->time_scale;
	if (!(elapsed_s >= 0 && elapsed_s < MAX_SPAN_S)) {
		set_origin(series, reading);
		return;
	}
	metered.time_ns = (uint64_t)llround(1e9 * elapsed_s);
	metered.energy_j = reading->energy_j;
	metered.busy_pct = series->busy_pct;
	metered.memory_pct = series->memory_pct;
	if (meter_add(&series->meter, &metered, &sample) &&
	    !isnan(sample.power_w))
		fold(series, &sample);
}

void power_series_add(struct power_series *series,
		      const struct power_reading *reading)
{
	series->readings++;
	if (reading->only_activity && reading->busy_pct >= 0) {
		series->only_activity = true;
		series->busy_pct = reading->busy_pct > 0 ? 100 : 0;
	} else if (reading->busy_pct >= 0 && reading->busy_pct <= 100) {
		series->busy_pct = reading->busy_pct;
	}
	if (reading->memory_pct >= 0 && reading->memory_pct <= 100)
		series->memory_pct = reading->memory_pct;
	if (isnan(reading->power_w))
		add_energy(series, reading);
	else
		add_power(series, reading);
}

void power_series_finish(struct power_series *series,
			 struct power_summary *summary)
{
	bool has_sm = !isnan(series->busy_pct) && !series->only_activity;

	if (series->holds_first)
		series->timed = false;
	release_first(series, 1);
	summary->readings += series->readings;
	summary->gpus++;
	if (!series->profile.samples) {
		summary->idle_gpus++;
		return;
	}
	summary->untimed_gpus += !series->timed;
	summary->gpus_without_sm += !has_sm;
	summary->gpus_without_dram += isnan(series->memory_pct);
	profile_merge(&summary->profile, &series->profile);
}
