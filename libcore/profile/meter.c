#include "profile/meter.h"

#include <math.h>

#include "util/clock.h"

/* Hardware limits excursions to twice the TDP. */
#define MAX_CREDIBLE_RATIO 4.0
/* A counter that gives less than this share of the power figure is stuck. */
#define MIN_CREDIBLE_SHARE 0.05
/* No driver caches this long, so a counter that stands still so long is stuck.
 */
#define MAX_CACHE_NS (NS_PER_S / 2)

static double counter_change(struct counter now, struct counter before)
{
	if (!now.bits || !before.bits)
		return NAN;
	return (double)((now.value - before.value) &
			(UINT64_MAX >> (64 - now.bits)));
}

/* The sums cover the whole interval; the percentage only its last instant. */
static double mean_pct(double sum_change, double ticks, double instant_pct)
{
	double pct = ticks > 0 ? sum_change / ticks : NAN;

	/* A sum that stands still under a busy GPU is not being kept. */
	if (pct > 0 && pct <= 101)
		return fmin(pct, 100);
	return instant_pct <= 100 ? instant_pct : NAN;
}

static void measure_power(struct meter *meter, const struct reading *reading,
			  struct sample *sample)
{
	double derived_w = (reading->energy_j - meter->previous.energy_j) /
			   sample->duration_s;
	double limit_w = MAX_CREDIBLE_RATIO * meter->tdp_w;
	bool stuck = derived_w == 0 ||
		     derived_w < MIN_CREDIBLE_SHARE * reading->power_w;
	bool credible = derived_w > 0 && derived_w <= limit_w && !stuck;

	/* The first step after a standstill carries all the energy since. */
	sample->from_energy = credible && !meter->energy_suspect;
	meter->energy_suspect = stuck;
	if (!credible && !isnan(derived_w))
		meter->rejected++;
	if (sample->from_energy)
		sample->power_w = derived_w;
	else if (reading->power_w > 0 && reading->power_w <= limit_w)
		sample->power_w = reading->power_w;
	else
		sample->power_w = NAN;
}

static bool is_repeat(const struct meter *meter, const struct reading *reading)
{
	const struct reading *previous = &meter->previous;

	if (reading->time_ns == previous->time_ns)
		return true;
	/* On the host's clock, only the counter can tell a cached reading. */
	return !reading->firmware_time && !meter->energy_suspect &&
	       reading->energy_j == previous->energy_j &&
	       reading->time_ns - previous->time_ns < MAX_CACHE_NS;
}

bool meter_add(struct meter *meter, const struct reading *reading,
	       struct sample *sample)
{
	const struct reading *previous = &meter->previous;
	bool continues = meter->primed &&
			 reading->firmware_time == previous->firmware_time &&
			 reading->time_ns >= previous->time_ns;

	if (continues && is_repeat(meter, reading))
		return false;
	if (continues) {
		double ticks = counter_change(reading->ticks, previous->ticks);

		sample->duration_s =
			clock_seconds(reading->time_ns - previous->time_ns);
		if (isnan(ticks))
			ticks = sample->duration_s * 1e3;
		sample->busy_pct = mean_pct(
			counter_change(reading->busy_sum, previous->busy_sum),
			ticks, reading->busy_pct);
		sample->memory_pct =
			mean_pct(counter_change(reading->memory_sum,
						previous->memory_sum),
				 ticks, reading->memory_pct);
		measure_power(meter, reading, sample);
	} else if (meter->primed) {
		meter->rejected++;
	}
	meter->previous = *reading;
	meter->primed = true;
	return continues;
}
