#include "util/kmeans.h"

#include <stdlib.h>

/* Few moves are left by then, and rounding could make a cycle of them. */
#define MAX_ROUNDS 100

static double *squares_of(const struct kmeans *kmeans, size_t cluster)
{
	return kmeans->squares + cluster * kmeans->space.count;
}

static double own_square(const struct kmeans *kmeans, size_t point)
{
	return squares_of(kmeans, kmeans->clusters[point])[point];
}

static bool is_alone(const struct kmeans *kmeans, size_t point)
{
	return kmeans->sizes[kmeans->clusters[point]] == 1;
}

static void move(struct kmeans *kmeans, size_t point, size_t cluster)
{
	size_t old = kmeans->clusters[point];

	kmeans->sizes[old]--;
	kmeans->sizes[cluster]++;
	kmeans->changed[old] = kmeans->changed[cluster] = true;
	kmeans->clusters[point] = cluster;
}

static void recentre(struct kmeans *kmeans)
{
	for (size_t cluster = 0; cluster < kmeans->k; cluster++) {
		size_t size = 0;

		if (!kmeans->changed[cluster])
			continue;
		for (size_t point = 0; point < kmeans->space.count; point++) {
			kmeans->members[size] = point;
			size += kmeans->clusters[point] == cluster;
		}
		kmeans->space.measure(&kmeans->space, kmeans->members, size,
				      squares_of(kmeans, cluster));
		kmeans->changed[cluster] = false;
	}
}

/* Returns whether any point found a nearer centre. */
static bool reassign(struct kmeans *kmeans)
{
	bool moved = false;

	for (size_t point = 0; point < kmeans->space.count; point++) {
		size_t nearest = kmeans->clusters[point];
		double least = own_square(kmeans, point);

		if (is_alone(kmeans, point))
			continue;
		for (size_t cluster = 0; cluster < kmeans->k; cluster++) {
			double square = squares_of(kmeans, cluster)[point];

			nearest = square < least ? cluster : nearest;
			least = square < least ? square : least;
		}
		if (nearest != kmeans->clusters[point]) {
			move(kmeans, point, nearest);
			moved = true;
		}
	}
	return moved;
}

static void converge(struct kmeans *kmeans)
{
	recentre(kmeans);
	for (int round = 0; round < MAX_ROUNDS && reassign(kmeans); round++)
		recentre(kmeans);
}

static void unite(struct kmeans *kmeans)
{
	for (size_t point = 0; point < kmeans->space.count; point++)
		kmeans->clusters[point] = 0;
	kmeans->k = 1;
	kmeans->sizes[0] = kmeans->space.count;
	kmeans->changed[0] = true;
}

int kmeans_init(struct kmeans *kmeans, struct kmeans_space space, size_t max_k,
		struct error *err)
{
	*kmeans = (struct kmeans){
		.clusters = calloc(space.count, sizeof(size_t)),
		.sizes = calloc(max_k, sizeof(size_t)),
		.space = space,
		.max_k = max_k,
		.squares = calloc(max_k * space.count, sizeof(double)),
		.changed = calloc(max_k, sizeof(bool)),
		.members = calloc(space.count, sizeof(size_t)),
	};
	if (!kmeans->clusters || !kmeans->sizes || !kmeans->squares ||
	    !kmeans->changed || !kmeans->members)
		return fail_memory(err);
	unite(kmeans);
	recentre(kmeans);
	return 0;
}

void kmeans_clear(struct kmeans *kmeans)
{
	free(kmeans->clusters);
	free(kmeans->sizes);
	free(kmeans->squares);
	free(kmeans->changed);
	free(kmeans->members);
	*kmeans = (struct kmeans){ 0 };
}

static void found_cluster(struct kmeans *kmeans, size_t point)
{
	kmeans->sizes[kmeans->k] = 0;
	move(kmeans, point, kmeans->k++);
}

bool kmeans_grow(struct kmeans *kmeans)
{
	size_t count = kmeans->space.count;
	size_t farthest = count;

	if (kmeans->k == kmeans->max_k || kmeans->k == count)
		return false;
	for (size_t point = 0; point < count; point++)
		if (!is_alone(kmeans, point) &&
		    (farthest == count ||
		     own_square(kmeans, point) > own_square(kmeans, farthest)))
			farthest = point;
	found_cluster(kmeans, farthest);
	converge(kmeans);
	return true;
}

/* A point, with odds by its squared distance. TOTAL, their sum, is positive. */
static size_t draw(const struct kmeans *kmeans, double total,
		   struct random *random)
{
	double left = random_between(random, 0, total);
	size_t drawn = 0;

	for (size_t point = 0; point < kmeans->space.count && left >= 0;
	     point++) {
		if (own_square(kmeans, point) > 0) {
			left -= own_square(kmeans, point);
			drawn = point;
		}
	}
	return drawn;
}

/* Centres the last cluster on SEED, and gives it the points nearest to that. */
static void plant(struct kmeans *kmeans, size_t seed)
{
	size_t last = kmeans->k - 1;
	double *squares = squares_of(kmeans, last);

	kmeans->space.measure(&kmeans->space, &seed, 1, squares);
	for (size_t point = 0; point < kmeans->space.count; point++)
		if (squares[point] < own_square(kmeans, point))
			move(kmeans, point, last);
}

bool kmeans_scatter(struct kmeans *kmeans, size_t k, struct random *random)
{
	unite(kmeans);
	plant(kmeans, random_next(random) % kmeans->space.count);
	while (kmeans->k < k) {
		double total = kmeans_inertia(kmeans);
		size_t seed;

		if (total == 0)
			break;
		seed = draw(kmeans, total, random);
		found_cluster(kmeans, seed);
		plant(kmeans, seed);
	}
	converge(kmeans);
	return kmeans->k == k;
}

double kmeans_inertia(const struct kmeans *kmeans)
{
	double sum = 0;

	for (size_t point = 0; point < kmeans->space.count; point++)
		sum += own_square(kmeans, point);
	return sum;
}
