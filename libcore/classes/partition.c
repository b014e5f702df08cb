#include "classes/partition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/kmeans.h"

#define K_CHOICES (PARTITION_MAX_K - PARTITION_MIN_K + 1)
/* A few points have many poor local optima, and are cheap to try again. */
#define MIN_STARTS 3
#define MAX_STARTS 100
#define POINTS_OVER_ALL_STARTS 15000

struct search {
	const struct xy *points;
	size_t count;
	struct random random;
	struct kmeans trial;
	double *distances; /* room for those from one point */
};

static double squared_distance(struct xy a, struct xy b)
{
	return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static void measure(const struct kmeans_space *space, const size_t *members,
		    size_t size, double *squares)
{
	const struct xy *points = space->points;
	struct xy center = { 0 };

	for (size_t i = 0; i < size; i++) {
		center.x += points[members[i]].x;
		center.y += points[members[i]].y;
	}
	center =
		(struct xy){ center.x / (double)size, center.y / (double)size };
	for (size_t i = 0; i < space->count; i++)
		squares[i] = squared_distance(points[i], center);
}

static void keep_trial(const struct search *search, struct partition *to)
{
	const struct kmeans *trial = &search->trial;

	*to = (struct partition){ .k = trial->k, .clusters = to->clusters };
	for (size_t i = 0; i < search->count; i++) {
		size_t cluster = trial->clusters[i];

		to->clusters[i] = (uint8_t)cluster;
		to->centers[cluster].x += search->points[i].x;
		to->centers[cluster].y += search->points[i].y;
	}
	for (size_t cluster = 0; cluster < to->k; cluster++) {
		to->sizes[cluster] = trial->sizes[cluster];
		to->centers[cluster].x /= (double)to->sizes[cluster];
		to->centers[cluster].y /= (double)to->sizes[cluster];
	}
}

/* Copies all but the place in which the clusters are kept. */
static void copy_partition(struct partition *to, const struct partition *from,
			   size_t count)
{
	uint8_t *clusters = to->clusters;

	*to = *from;
	to->clusters = memcpy(clusters, from->clusters, count);
}

/* Leaves BEST alone if there are fewer than K distinct points. */
static void fit(struct search *search, size_t k, struct partition *best)
{
	size_t starts = MIN_STARTS + POINTS_OVER_ALL_STARTS / search->count;
	double least = INFINITY;

	for (size_t i = 0; i < starts && i < MAX_STARTS &&
			   kmeans_scatter(&search->trial, k, &search->random);
	     i++) {
		double inertia = kmeans_inertia(&search->trial);

		if (inertia < least) {
			least = inertia;
			keep_trial(search, best);
		}
	}
}

/* DISTANCES are from POINT to every point. One that is alone scores 0. */
static double silhouette_of(const struct partition *partition, size_t point,
			    const double *distances, size_t count)
{
	size_t own = partition->clusters[point];
	double sums[PARTITION_MAX_K] = { 0 };
	double outside = INFINITY;
	double inside;

	if (partition->sizes[own] < 2)
		return 0;
	for (size_t i = 0; i < count; i++)
		sums[partition->clusters[i]] += distances[i];
	inside = sums[own] / (double)(partition->sizes[own] - 1);
	for (size_t c = 0; c < partition->k; c++)
		if (c != own)
			outside = fmin(outside,
				       sums[c] / (double)partition->sizes[c]);
	return (outside - inside) / fmax(outside, inside);
}

/* All at once, so that each distance is worked out for one k only. */
static void score(const struct search *search, struct partition *fits)
{
	double *distances = search->distances;

	for (size_t point = 0; point < search->count; point++) {
		for (size_t i = 0; i < search->count; i++)
			distances[i] = sqrt(squared_distance(
				search->points[point], search->points[i]));
		for (size_t f = 0; f < K_CHOICES; f++)
			if (fits[f].k)
				fits[f].silhouette +=
					silhouette_of(&fits[f], point,
						      distances,
						      search->count) /
					(double)search->count;
	}
}

/* ROOM holds the clusters of each choice of k. */
static void choose(struct search *search, uint8_t *room, struct partition *best)
{
	struct partition fits[K_CHOICES] = { 0 };

	for (size_t f = 0; f < K_CHOICES; f++) {
		fits[f].clusters = room + f * search->count;
		if (PARTITION_MIN_K + f < search->count)
			fit(search, PARTITION_MIN_K + f, &fits[f]);
	}
	score(search, fits);
	for (size_t f = 0; f < K_CHOICES; f++)
		if (fits[f].k &&
		    (!best->k || fits[f].silhouette > best->silhouette))
			copy_partition(best, &fits[f], search->count);
}

int partition_choose(const struct xy *points, size_t count, uint64_t seed,
		     struct partition *best, struct error *err)
{
	struct kmeans_space plane = { points, count, measure };
	struct search search = { .points = points,
				 .count = count,
				 .random = { seed } };
	uint8_t *room;
	int rc;

	*best = (struct partition){ .silhouette = NAN };
	if (count <= PARTITION_MIN_K)
		return 0;
	room = calloc(K_CHOICES, count);
	best->clusters = calloc(count, 1);
	search.distances = calloc(count, sizeof(*search.distances));
	rc = room && best->clusters && search.distances
		     ? kmeans_init(&search.trial, plane, PARTITION_MAX_K, err)
		     : fail_memory(err);
	if (rc == 0)
		choose(&search, room, best);
	kmeans_clear(&search.trial);
	free(search.distances);
	free(room);
	return rc;
}
