#include "job/timeline.h"

#include <math.h>

/* Finer points would only make the records of short jobs large. */
#define SHORTEST_STEP_S 0.2

const struct field timeline_point_fields[] = {
	FIELD_RANGE(struct timeline_point, duration_s, 1e-6, 1e9),
	FIELD(struct timeline_point, mean_w),
	FIELD(struct timeline_point, peak_w),
	FIELD_END,
};

static void halve(struct timeline *timeline)
{
	double total_s = 0;

	timeline->count /= 2;
	for (size_t i = 0; i < timeline->count; i++) {
		struct timeline_point a = timeline->points[2 * i];
		struct timeline_point b = timeline->points[2 * i + 1];
		double duration_s = a.duration_s + b.duration_s;

		timeline->points[i] = (struct timeline_point){
			.duration_s = duration_s,
			.mean_w = (uint32_t)lround((a.mean_w * a.duration_s +
						    b.mean_w * b.duration_s) /
						   duration_s),
			.peak_w = a.peak_w > b.peak_w ? a.peak_w : b.peak_w,
		};
		total_s += duration_s;
	}
	timeline->step_s = total_s / (double)timeline->count;
}

void timeline_add(struct timeline *timeline, double duration_s, double energy_j,
		  double peak_w)
{
	struct timeline_point *last;

	if (duration_s < 1e-3)
		return;
	if (!timeline->count ||
	    timeline->points[timeline->count - 1].duration_s >=
		    fmax(timeline->step_s, SHORTEST_STEP_S)) {
		if (timeline->count == TIMELINE_POINTS)
			halve(timeline);
		timeline->points[timeline->count++] =
			(struct timeline_point){ 0 };
		timeline->last_j = 0;
	}
	last = &timeline->points[timeline->count - 1];
	timeline->last_j += energy_j;
	last->duration_s += duration_s;
	last->mean_w = (uint32_t)lround(timeline->last_j / last->duration_s);
	last->peak_w = (uint32_t)lround(
		fmax(last->peak_w, fmax(peak_w, last->mean_w)));
}
