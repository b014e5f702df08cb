/* Finding the references most like a workload. */
#ifndef MINOS_POLICY_NEIGHBORS_H
#define MINOS_POLICY_NEIGHBORS_H

#include "policy/policy.h"

enum metric {
	METRIC_UTILIZATION, /* Euclidean, in (SM, DRAM) percent */
	METRIC_SPIKES,	    /* cosine, of spike vectors */
};

struct neighbor {
	const struct workload *workload;
	double distance;
};

/* The metric that Algorithm 1 uses for POLICY. */
enum metric neighbors_metric(enum policy policy);

/*
 * NAN if the two are not comparable: they differ in utilization source or, for
 * spikes, in sensor period by more than a factor of two, or one lacks the data.
 */
double neighbors_distance(const struct workload *a, const struct workload *b,
			  enum metric metric, double bin_width);

/*
 * Fills NEAREST with up to LIMIT comparable references other than the target,
 * nearest first and then by name. Returns how many. Ignores the goal's limits
 * on distance.
 */
size_t neighbors_find(const struct question *question, enum metric metric,
		      struct neighbor *nearest, size_t limit);

/* The goal's limit on distance under METRIC; infinite if there is none. */
double neighbors_limit(const struct goal *goal, enum metric metric);

#endif
