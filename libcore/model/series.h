/* Samples in time, and their values at other times. */
#ifndef MINOS_MODEL_SERIES_H
#define MINOS_MODEL_SERIES_H

#include <stddef.h>

#include "util/error.h"

/* Set the first two members and zero the rest. */
struct series {
	size_t width;	 /* values in each sample */
	double period_s; /* between samples, as intended */
	size_t count;
	double *samples; /* each a time, then its values */
};

/* Times must rise. Returns the values, all NAN, until the next call; or NULL.
 */
double *series_add(struct series *series, double time_s, struct error *err);
void series_clear(struct series *series);

double series_time(const struct series *series, size_t sample);
double series_value(const struct series *series, size_t sample, size_t column);

/*
 * Interpolates linearly, across a few missing values if need be. The first and
 * last value hold for half a period. NAN beyond that, and in longer gaps.
 */
double series_at(const struct series *series, size_t column, double time_s);

#endif
