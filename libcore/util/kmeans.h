/*
 * Lloyd's k-means. The caller says how far points are from a centre, so they
 * may be known by their coordinates or only by their distances. Only clusters
 * whose members changed are measured again, and none is ever left empty.
 */
#ifndef MINOS_UTIL_KMEANS_H
#define MINOS_UTIL_KMEANS_H

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"
#include "util/random.h"

struct kmeans_space {
	const void *points;
	size_t count; /* at least 1 */
	/* Each point's squared distance from the mean of the SIZE MEMBERS. */
	void (*measure)(const struct kmeans_space *space, const size_t *members,
			size_t size, double *squares);
};

struct kmeans {
	size_t k;
	size_t *clusters; /* for each point, from 0 to k - 1 */
	size_t *sizes;	  /* of each cluster */

	/* Private. */
	struct kmeans_space space;
	size_t max_k;
	double *squares; /* for each cluster, from its centre to each point */
	bool *changed;	 /* for each cluster, since it was measured */
	size_t *members; /* room for those of one cluster */
};

/* Starts with one cluster. Clear KMEANS after a failure too. */
int kmeans_init(struct kmeans *kmeans, struct kmeans_space space, size_t max_k,
		struct error *err);
void kmeans_clear(struct kmeans *kmeans);

/*
 * Adds a cluster at the point farthest from its centre, and converges. Returns
 * false if there are MAX_K already, or every point is alone.
 */
bool kmeans_grow(struct kmeans *kmeans);

/*
 * Starts afresh from K centres, at most MAX_K, drawn as by k-means++, and
 * converges. Returns false if there are fewer distinct points.
 */
bool kmeans_scatter(struct kmeans *kmeans, size_t k, struct random *random);

/* The sum of the squared distances from the points to their centres. */
double kmeans_inertia(const struct kmeans *kmeans);

#endif
