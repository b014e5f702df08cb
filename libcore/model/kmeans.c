#include "model/kmeans.h"

#include <stdlib.h>

/* It converges in a few; this only stops rounding from making a cycle. */
#define MAX_ROUNDS 50

/* SIGN is 1 as POINT joins CLUSTER, and -1 as it leaves. */
static void account(struct kmeans *kmeans, size_t point, size_t cluster,
		    int sign)
{
	const double *squares = kmeans->squares + point * kmeans->count;
	double *outer = kmeans->outer + cluster * kmeans->count;

	kmeans->sizes[cluster] += sign;
	kmeans->inner[cluster] += sign * outer[point];
	for (size_t i = 0; i < kmeans->count; i++)
		outer[i] += sign * squares[i];
}

static void move(struct kmeans *kmeans, size_t point, size_t cluster)
{
	account(kmeans, point, kmeans->clusters[point], -1);
	account(kmeans, point, cluster, 1);
	kmeans->clusters[point] = cluster;
}

/* The mean square to the members, less their own variance. */
static double square_to_centre(const struct kmeans *kmeans, size_t point,
			       size_t cluster)
{
	double size = (double)kmeans->sizes[cluster];

	return (kmeans->outer[cluster * kmeans->count + point] -
		kmeans->inner[cluster] / size) /
	       size;
}

int kmeans_init(struct kmeans *kmeans, const double *squares, size_t count,
		struct error *err)
{
	*kmeans = (struct kmeans){
		.count = count,
		.k = 1,
		.clusters = calloc(count, sizeof(size_t)),
		.squares = squares,
		.sizes = calloc(count, sizeof(size_t)),
		.inner = calloc(count, sizeof(double)),
		.outer = calloc(count * count, sizeof(double)),
	};
	if (!kmeans->clusters || !kmeans->sizes || !kmeans->inner ||
	    !kmeans->outer)
		return fail_memory(err);
	for (size_t point = 0; point < count; point++)
		account(kmeans, point, 0, 1);
	return 0;
}

void kmeans_clear(struct kmeans *kmeans)
{
	free(kmeans->clusters);
	free(kmeans->sizes);
	free(kmeans->inner);
	free(kmeans->outer);
	*kmeans = (struct kmeans){ 0 };
}

static bool is_alone(const struct kmeans *kmeans, size_t point)
{
	return kmeans->sizes[kmeans->clusters[point]] == 1;
}

static bool move_to_nearest(struct kmeans *kmeans, size_t point)
{
	size_t nearest = kmeans->clusters[point];
	double least = square_to_centre(kmeans, point, nearest);

	for (size_t cluster = 0; cluster < kmeans->k; cluster++) {
		double square = square_to_centre(kmeans, point, cluster);

		if (square < least) {
			least = square;
			nearest = cluster;
		}
	}
	if (nearest == kmeans->clusters[point])
		return false;
	move(kmeans, point, nearest);
	return true;
}

bool kmeans_grow(struct kmeans *kmeans)
{
	size_t farthest = 0;
	double greatest = -1;
	bool moved = true;

	if (kmeans->k == kmeans->count)
		return false;
	for (size_t point = 0; point < kmeans->count; point++) {
		double square = square_to_centre(kmeans, point,
						 kmeans->clusters[point]);

		if (!is_alone(kmeans, point) && square > greatest) {
			greatest = square;
			farthest = point;
		}
	}
	move(kmeans, farthest, kmeans->k++);
	for (int round = 0; moved && round < MAX_ROUNDS; round++) {
		moved = false;
		for (size_t point = 0; point < kmeans->count; point++)
			if (!is_alone(kmeans, point) &&
			    move_to_nearest(kmeans, point))
				moved = true;
	}
	return true;
}
