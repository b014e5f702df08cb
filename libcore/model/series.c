#include "model/series.h"

#include <math.h>
#include <stdlib.h>

#include "util/array.h"

/* On each side. An overflow costs one sample, and two in a row are rare. */
#define MAX_SKIPPED 2

double *series_add(struct series *series, double time_s, struct error *err)
{
	size_t stride = series->width + 1;
	double *sample = array_grow(series->samples, series->count,
				    stride * sizeof(*sample));

	if (!sample) {
		error_set(err, "out of memory");
		return NULL;
	}
	series->samples = sample;
	sample += series->count++ * stride;
	sample[0] = time_s;
	for (size_t i = 1; i < stride; i++)
		sample[i] = NAN;
	return sample + 1;
}

void series_clear(struct series *series)
{
	free(series->samples);
	series->samples = NULL;
	series->count = 0;
}

double series_time(const struct series *series, size_t sample)
{
	return series->samples[sample * (series->width + 1)];
}

double series_value(const struct series *series, size_t sample, size_t column)
{
	return series->samples[sample * (series->width + 1) + 1 + column];
}

/* How many samples are from TIME_S or before. */
static size_t count_until(const struct series *series, double time_s)
{
	size_t low = 0;
	size_t high = series->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (series_time(series, middle) <= time_s)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct point {
	double time_s;
	double value;
};

/* The first value from SAMPLE on, going by STEP; all NAN if none is near. */
static struct point seek(const struct series *series, size_t column,
			 size_t sample, int step)
{
	/* Going below 0 wraps, and so ends the loop too. */
	for (int i = 0; i <= MAX_SKIPPED && sample < series->count;
	     i++, sample += step)
		if (!isnan(series_value(series, sample, column)))
			return (struct point){ series_time(series, sample),
					       series_value(series, sample,
							    column) };
	return (struct point){ NAN, NAN };
}

double series_at(const struct series *series, size_t column, double time_s)
{
	size_t next = count_until(series, time_s);
	struct point before = seek(series, column, next - 1, -1);
	struct point after = seek(series, column, next, 1);
	struct point only = isnan(after.value) ? before : after;

	if (isnan(before.value) || isnan(after.value))
		return fabs(time_s - only.time_s) <= series->period_s / 2
			       ? only.value
			       : NAN;
	return before.value + (after.value - before.value) *
				      (time_s - before.time_s) /
				      (after.time_s - before.time_s);
}
