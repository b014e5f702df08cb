/*
 * k-means for k = 1, 2, 3 and so on, each starting from the one before. Nothing
 * is random. It works from the distances between points alone, so a move costs
 * the same whatever k and the dimension are.
 */
#ifndef MINOS_MODEL_KMEANS_H
#define MINOS_MODEL_KMEANS_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

struct kmeans {
	size_t count; /* of points */
	size_t k;
	size_t *clusters; /* for each point, from 0 to k - 1 */

	/* Private. */
	const double *squares;
	size_t *sizes;
	double *inner; /* for each cluster, the squares between its members */
	double *outer; /* for each cluster and point, the squares to members */
};

/*
 * Starts with one cluster. SQUARES holds the COUNT by COUNT squared distances,
 * and must outlive it. Clear KMEANS after a failure too.
 */
int kmeans_init(struct kmeans *kmeans, const double *squares, size_t count,
		struct error *err);
void kmeans_clear(struct kmeans *kmeans);

/*
 * Starts a cluster at the point farthest from its centre, and moves points to
 * their nearest centres until none is nearer. Returns false if every point is
 * alone already.
 */
bool kmeans_grow(struct kmeans *kmeans);

#endif
