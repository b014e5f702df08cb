/* Clusters of points in the plane, as many as the silhouette score favours. */
#ifndef MINOS_CLASSES_PARTITION_H
#define MINOS_CLASSES_PARTITION_H

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

#define PARTITION_MIN_K 3
#define PARTITION_MAX_K 17

struct xy {
	double x;
	double y;
};

struct partition {
	size_t k;
	double silhouette; /* from -1 to 1 */
	struct xy centers[PARTITION_MAX_K];
	size_t sizes[PARTITION_MAX_K];
	uint8_t *clusters; /* of each point */
};

/*
 * Tries every k that is under COUNT and leaves no cluster empty, and keeps the
 * best. If there is none, k is 0 and the silhouette NAN. The same points and
 * SEED give the same result. The caller frees BEST->clusters.
 */
int partition_choose(const struct xy *points, size_t count, uint64_t seed,
		     struct partition *best, struct error *err);

#endif
