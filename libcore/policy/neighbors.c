#include "policy/neighbors.h"

#include <math.h>
#include <string.h>

/* Distances that differ only by rounding are a tie. */
#define TIE_TOLERANCE 1e-12

enum metric neighbors_metric(enum policy policy)
{
	return policy == POLICY_POWERCENTRIC ? METRIC_SPIKES
					     : METRIC_UTILIZATION;
}

double neighbors_distance(const struct workload *a, const struct workload *b,
			  enum metric metric, double bin_width)
{
	struct spike_vector a_vector;
	struct spike_vector b_vector;

	if (a->source != b->source)
		return NAN;
	if (metric == METRIC_UTILIZATION)
		return hypot(a->sm_pct - b->sm_pct, a->dram_pct - b->dram_pct);
	/* A slower sensor averages spikes away. Unknown periods pass. */
	if (a->sensor_period_s > 2 * b->sensor_period_s ||
	    b->sensor_period_s > 2 * a->sensor_period_s)
		return NAN;
	histogram_vector(&a->histogram, bin_width, &a_vector);
	histogram_vector(&b->histogram, bin_width, &b_vector);
	return spike_vector_distance(&a_vector, &b_vector);
}

static bool may_steer(const struct question *question,
		      const struct workload *candidate)
{
	const struct workload *target = question->target;

	if (!candidate->is_reference || candidate->id == target->id)
		return false;
	if (candidate->simulated && !target->simulated)
		return false;
	return !(question->hold_out && target->app[0] &&
		 strcmp(target->app, candidate->app) == 0);
}

static bool is_nearer(const struct neighbor *a, const struct neighbor *b)
{
	if (fabs(a->distance - b->distance) > TIE_TOLERANCE)
		return a->distance < b->distance;
	return strcmp(a->workload->name, b->workload->name) < 0;
}

size_t neighbors_find(const struct question *question, enum metric metric,
		      struct neighbor *nearest, size_t limit)
{
	size_t count = 0;

	for (size_t i = 0; i < question->known->count; i++) {
		struct neighbor candidate = { &question->known->items[i], NAN };
		size_t place = count;

		if (may_steer(question, candidate.workload))
			candidate.distance = neighbors_distance(
				question->target, candidate.workload, metric,
				question->bin_width);
		if (isnan(candidate.distance))
			continue;
		for (; place > 0 && is_nearer(&candidate, &nearest[place - 1]);
		     place--)
			if (place < limit)
				nearest[place] = nearest[place - 1];
		if (place < limit)
			nearest[place] = candidate;
		if (count < limit)
			count++;
	}
	return count;
}

double neighbors_limit(const struct goal *goal, enum metric metric)
{
	double limit = metric == METRIC_SPIKES ? goal->max_spike_distance
					       : goal->max_util_distance;

	return limit > 0 ? limit : INFINITY;
}
