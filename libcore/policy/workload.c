#include "policy/workload.h"

#include <math.h>
#include <stdlib.h>

const char *const util_source_names[] = { "activity", "kernel", NULL };

void workload_clear(struct workload *workload)
{
	free(workload->points);
	workload->points = NULL;
	workload->point_count = 0;
}

void workload_set_clear(struct workload_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		workload_clear(&set->items[i]);
	free(set->items);
	*set = (struct workload_set){ 0 };
}

const struct curve_point *workload_point(const struct workload *workload,
					 uint32_t clock_mhz)
{
	for (size_t i = workload->point_count; i-- > 0;)
		if (workload->points[i].clock_mhz == clock_mhz)
			return &workload->points[i];
	return NULL;
}

double workload_slowdown_pct(const struct workload *workload,
			     const struct curve_point *point)
{
	const struct curve_point *top =
		workload_point(workload, workload->top_mhz);

	return top ? 100 * (point->runtime_s / top->runtime_s - 1) : NAN;
}

double workload_saving_pct(const struct workload *workload,
			   const struct curve_point *point)
{
	return workload_node_saving_pct(workload, point, 0);
}

double workload_node_saving_pct(const struct workload *workload,
				const struct curve_point *point,
				double host_power_w)
{
	const struct curve_point *top =
		workload_point(workload, workload->top_mhz);

	if (!top)
		return NAN;
	return 100 *
	       (1 - (point->power_w + host_power_w) * point->runtime_s /
			    ((top->power_w + host_power_w) * top->runtime_s));
}

double workload_top_power_w(const struct workload *workload)
{
	const struct curve_point *top =
		workload_point(workload, workload->top_mhz);

	return top ? top->power_w : NAN;
}

bool workload_is_swept(const struct workload *workload)
{
	const struct curve_point *top =
		workload_point(workload, workload->top_mhz);
	size_t timed_clocks = 0;

	for (size_t i = 0; i < workload->point_count; i++)
		timed_clocks += workload->points[i].timed_runs > 0;
	return top && top->timed_runs && timed_clocks >= CURVE_MIN_CLOCKS;
}

void workload_grid(const struct workload *workload, struct clock_grid *grid)
{
	size_t count = workload->point_count;
	size_t first =
		count > CLOCK_GRID_MAX_STEPS ? count - CLOCK_GRID_MAX_STEPS : 0;

	grid->min_mhz =
		count ? workload->points[first].clock_mhz : workload->top_mhz;
	grid->top_mhz = workload->top_mhz;
	grid->step_count = count - first;
	for (size_t i = first; i < count; i++)
		grid->steps_mhz[i - first] =
			(uint16_t)workload->points[i].clock_mhz;
}
