/* The readings of one GPU in a power log. Private to formats/. */
#ifndef MINOS_FORMATS_POWER_SERIES_H
#define MINOS_FORMATS_POWER_SERIES_H

#include "formats/power_log.h"
#include "profile/meter.h"

struct power_series {
	struct profiler profiler;
	struct profile profile;
	uint64_t readings;

	/* These hold until the next that is given; NAN before the first. */
	double busy_pct;
	double memory_pct;
	bool only_activity;
	bool knows_activity; /* a sample with a figure for it has been folded */

	double previous_time_s;
	double usual_step_s; /* the last above zero, or 0 */
	/* The first sample waits to learn its duration from the second. */
	struct sample first;
	bool holds_first;
	bool timed;

	/* For power from an energy counter. */
	struct meter meter;
	double origin_time;
	double origin_energy_j;
	bool counter_stood;
	double time_scale; /* NAN until it is known */
};

void power_series_start(struct power_series *series, double tdp_w,
			enum filter filter);

/* READING has a power, or else an energy and a time. */
void power_series_add(struct power_series *series,
		      const struct power_reading *reading);

void power_series_finish(struct power_series *series,
			 struct power_summary *summary);

#endif
