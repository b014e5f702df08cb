#include "classes/kmeans.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/random.h"

#define K_CHOICES (KMEANS_MAX_K - KMEANS_MIN_K + 1)
#define MAX_ITERATIONS 100
/* A few points have many poor local optima, and are cheap to try again. */
#define MIN_STARTS 3
#define MAX_STARTS 100
#define POINTS_OVER_ALL_STARTS 15000

struct search {
	const struct xy *points;
	size_t count;
	struct random random;
	double *scratch; /* a value for each point */
	struct partition trial;
};

static double squared_distance(struct xy a, struct xy b)
{
	return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

/* k-means++. Returns false if there are fewer than k distinct points. */
static bool scatter_centers(struct search *search)
{
	struct partition *trial = &search->trial;
	double *weights = search->scratch;
	size_t pick = random_next(&search->random) % search->count;

	for (size_t c = 0;; c++) {
		double total = 0;
		double left;

		trial->centers[c] = search->points[pick];
		if (c + 1 == trial->k)
			return true;
		for (size_t i = 0; i < search->count; i++) {
			double weight = squared_distance(search->points[i],
							 trial->centers[c]);

			weights[i] = c ? fmin(weights[i], weight) : weight;
			total += weights[i];
		}
		if (total == 0)
			return false;
		left = random_between(&search->random, 0, total);
		for (pick = 0; pick + 1 < search->count; pick++) {
			left -= weights[pick];
			if (left < 0)
				break;
		}
	}
}

/*
 * One step of Lloyd's algorithm. Returns the sum of squared distances to the
 * old centres, or infinity if a cluster is left empty.
 */
static double improve(struct search *search)
{
	struct partition *trial = &search->trial;
	struct xy sums[KMEANS_MAX_K] = { 0 };
	double inertia = 0;

	memset(trial->sizes, 0, sizeof(trial->sizes));
	for (size_t i = 0; i < search->count; i++) {
		struct xy point = search->points[i];
		double least = INFINITY;
		size_t nearest = 0;

		for (size_t c = 0; c < trial->k; c++) {
			double to = squared_distance(point, trial->centers[c]);

			nearest = to < least ? c : nearest;
			least = to < least ? to : least;
		}
		trial->clusters[i] = (uint8_t)nearest;
		trial->sizes[nearest]++;
		sums[nearest].x += point.x;
		sums[nearest].y += point.y;
		inertia += least;
	}
	for (size_t c = 0; c < trial->k; c++) {
		double size = (double)trial->sizes[c];

		if (size == 0)
			return INFINITY;
		trial->centers[c] =
			(struct xy){ sums[c].x / size, sums[c].y / size };
	}
	return inertia;
}

static double converge(struct search *search)
{
	double inertia = INFINITY;

	for (int i = 0; i < MAX_ITERATIONS; i++) {
		double before = inertia;

		inertia = improve(search);
		if (inertia >= before)
			break;
	}
	return inertia;
}

/* Copies all but the place in which the clusters are kept. */
static void copy_partition(struct partition *to, const struct partition *from,
			   size_t count)
{
	uint8_t *clusters = to->clusters;

	*to = *from;
	to->clusters = memcpy(clusters, from->clusters, count);
}

/* Leaves BEST alone if no start fills K clusters. */
static void fit(struct search *search, size_t k, struct partition *best)
{
	size_t starts = MIN_STARTS + POINTS_OVER_ALL_STARTS / search->count;
	double least = INFINITY;

	search->trial.k = k;
	for (size_t i = 0; i < starts && i < MAX_STARTS; i++) {
		double inertia =
			scatter_centers(search) ? converge(search) : INFINITY;

		if (inertia < least) {
			least = inertia;
			copy_partition(best, &search->trial, search->count);
		}
	}
}

/* DISTANCES are from POINT to every point. One that is alone scores 0. */
static double silhouette_of(const struct partition *partition, size_t point,
			    const double *distances, size_t count)
{
	size_t own = partition->clusters[point];
	double sums[KMEANS_MAX_K] = { 0 };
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
	double *distances = search->scratch;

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
		if (KMEANS_MIN_K + f < search->count)
			fit(search, KMEANS_MIN_K + f, &fits[f]);
	}
	score(search, fits);
	for (size_t f = 0; f < K_CHOICES; f++)
		if (fits[f].k &&
		    (!best->k || fits[f].silhouette > best->silhouette))
			copy_partition(best, &fits[f], search->count);
}

int kmeans_choose(const struct xy *points, size_t count, uint64_t seed,
		  struct partition *best, struct error *err)
{
	struct search search = { .points = points,
				 .count = count,
				 .random = { seed } };
	uint8_t *room;
	int rc = 0;

	*best = (struct partition){ .silhouette = NAN };
	if (count <= KMEANS_MIN_K)
		return 0;
	room = calloc(K_CHOICES, count);
	best->clusters = calloc(count, 1);
	search.trial.clusters = calloc(count, 1);
	search.scratch = calloc(count, sizeof(*search.scratch));
	if (room && best->clusters && search.trial.clusters && search.scratch)
		choose(&search, room, best);
	else
		rc = fail_memory(err);
	free(search.scratch);
	free(search.trial.clusters);
	free(room);
	return rc;
}
