/* Turns a sensor's raw readings into samples, and distrusts them as it goes. */
#ifndef MINOS_PROFILE_METER_H
#define MINOS_PROFILE_METER_H

#include "profile/profile.h"

/* A running total that wraps at its width. A width of 0 means absent. */
struct counter {
	uint64_t value;
	unsigned bits;
};

/* What a device does not report is NAN or 0. */
struct reading {
	/*
	 * When the values were taken: by the firmware's clock where there is
	 * one, since a driver's cache makes any other clock invent spikes.
	 */
	uint64_t time_ns;
	bool firmware_time;
	double energy_j; /* a running total */
	double power_w;
	double busy_pct;
	double memory_pct;
	struct counter busy_sum; /* percent, added once for each tick */
	struct counter memory_sum;
	struct counter ticks; /* where absent, a tick is a millisecond */
	uint32_t clock_mhz;
};

#define READING_NONE \
	((struct reading){ .energy_j = NAN, \
			   .power_w = NAN, \
			   .busy_pct = NAN, \
			   .memory_pct = NAN })

/* Set tdp_w and zero the rest. */
struct meter {
	double tdp_w;

	bool primed;
	struct reading previous;
	bool energy_suspect; /* the counter stood still, and must catch up */
	uint64_t rejected;   /* readings whose counters could not be believed */
};

/*
 * Returns true with the interval since the previous fresh reading in SAMPLE, or
 * false for a first or repeated reading. When the energy counter is absent,
 * stuck, backward or absurd, the sample has the sensor's own power figure.
 */
bool meter_add(struct meter *meter, const struct reading *reading,
	       struct sample *sample);

#endif
