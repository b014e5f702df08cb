/* Power over a run of any length, in a fixed number of points. */
#ifndef MINOS_JOB_TIMELINE_H
#define MINOS_JOB_TIMELINE_H

#include "util/field.h"

#define TIMELINE_POINTS 120

struct timeline_point {
	double duration_s;
	uint32_t mean_w;
	uint32_t peak_w;
};

/* All zeros is the empty timeline. */
struct timeline {
	struct timeline_point points[TIMELINE_POINTS];
	size_t count;
	double step_s; /* what a point spans before the next begins */
	double last_j; /* in the last point, so that its mean does not drift */
};

extern const struct field timeline_point_fields[];

/* When it is full, neighbouring points are merged. */
void timeline_add(struct timeline *timeline, double duration_s, double energy_j,
		  double peak_w);

#endif
