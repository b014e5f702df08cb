#include "model/grouping.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/kmeans.h"

#define FIRST_THRESHOLD 0.95
#define LAST_THRESHOLD 0.5

/*
 * The points are the features still in the matrix: those of no group yet, and
 * the representatives, which stay since later clusters may form around them. A
 * point's coordinates are its correlations with all the points.
 */
struct matrix {
	const struct moments *moments;
	struct membership *memberships;
	size_t *points;
	size_t count;
	double *correlations;
	double *squares; /* of the distances between points */
	size_t *members; /* room for the points of one cluster */
};

static double correlation(const struct matrix *matrix, size_t a, size_t b)
{
	return matrix->correlations[a * matrix->count + b];
}

static bool is_grouped(const struct matrix *matrix, size_t point)
{
	return !isnan(matrix->memberships[matrix->points[point]].threshold);
}

/* Purges the groups' other members, and measures what is left. */
static void refresh(struct matrix *matrix)
{
	size_t count = 0;

	for (size_t i = 0; i < matrix->count; i++) {
		size_t feature = matrix->points[i];

		if (matrix->memberships[feature].representative == feature)
			matrix->points[count++] = feature;
	}
	matrix->count = count;
	for (size_t a = 0; a < count; a++)
		for (size_t b = 0; b < count; b++)
			matrix->correlations[a * count + b] =
				fabs(moments_correlation(matrix->moments,
							 matrix->points[a],
							 matrix->points[b]));
	for (size_t a = 0; a < count; a++) {
		for (size_t b = 0; b <= a; b++) {
			double sum = 0;

			for (size_t i = 0; i < count; i++) {
				double step = correlation(matrix, a, i) -
					      correlation(matrix, b, i);

				sum += step * step;
			}
			matrix->squares[a * count + b] = sum;
			matrix->squares[b * count + a] = sum;
		}
	}
}

/* Without such a pair, no k can give a new group. */
static bool has_new_pair(const struct matrix *matrix, double threshold)
{
	for (size_t a = 0; a < matrix->count; a++)
		for (size_t b = 0; !is_grouped(matrix, a) && b < matrix->count;
		     b++)
			if (a != b && correlation(matrix, a, b) >= threshold)
				return true;
	return false;
}

/* Lists the cluster in members; returns 0 unless all pairs meet THRESHOLD. */
static size_t list_if_tight(struct matrix *matrix, const struct kmeans *kmeans,
			    size_t cluster, double threshold)
{
	size_t count = 0;

	for (size_t point = 0; point < matrix->count; point++) {
		if (kmeans->clusters[point] != cluster)
			continue;
		for (size_t i = 0; i < count; i++)
			if (correlation(matrix, point, matrix->members[i]) <
			    threshold)
				return 0;
		matrix->members[count++] = point;
	}
	return count;
}

static size_t most_central(const struct matrix *matrix, size_t count)
{
	size_t best = 0;
	double greatest = 0;

	for (size_t a = 0; a < count; a++) {
		double sum = 0;

		for (size_t b = 0; b < count; b++)
			sum += correlation(matrix, matrix->members[a],
					   matrix->members[b]);
		if (sum > greatest) {
			greatest = sum;
			best = matrix->members[a];
		}
	}
	return best;
}

/* Makes a group of the COUNT members, less earlier representatives, if any. */
static bool form_group(struct matrix *matrix, size_t count, double threshold)
{
	struct membership membership = { .threshold = threshold };
	size_t fresh = 0;

	for (size_t i = 0; i < count; i++)
		if (!is_grouped(matrix, matrix->members[i]))
			matrix->members[fresh++] = matrix->members[i];
	membership.representative = matrix->points[most_central(matrix, fresh)];
	for (size_t i = 0; i < fresh; i++)
		matrix->memberships[matrix->points[matrix->members[i]]] =
			membership;
	return fresh > 0;
}

/*
 * The squared distance from a centre is the mean of those from its members,
 * less their variance. So the time does not grow with the dimension.
 */
static void measure(const struct kmeans_space *space, const size_t *members,
		    size_t size, double *squares)
{
	const double *between = space->points;
	double variance = 0;

	memset(squares, 0, space->count * sizeof(*squares));
	for (size_t i = 0; i < size; i++)
		for (size_t point = 0; point < space->count; point++)
			squares[point] +=
				between[members[i] * space->count + point];
	for (size_t i = 0; i < size; i++)
		variance += squares[members[i]] / (double)(2 * size * size);
	for (size_t point = 0; point < space->count; point++)
		squares[point] = squares[point] / (double)size - variance;
}

/* Takes the groups of the least k that has any. Returns how many, or -1. */
static int extract(struct matrix *matrix, double threshold, struct error *err)
{
	struct kmeans_space space = { matrix->squares, matrix->count, measure };
	struct kmeans kmeans;
	int found = 0;

	if (!has_new_pair(matrix, threshold))
		return 0;
	if (kmeans_init(&kmeans, space, matrix->count, err) < 0) {
		kmeans_clear(&kmeans);
		return -1;
	}
	do {
		for (size_t cluster = 0; cluster < kmeans.k; cluster++) {
			size_t count = list_if_tight(matrix, &kmeans, cluster,
						     threshold);

			if (count > 1 && form_group(matrix, count, threshold))
				found++;
		}
	} while (!found && kmeans_grow(&kmeans));
	kmeans_clear(&kmeans);
	return found;
}

static int lower_the_threshold(struct matrix *matrix, struct error *err)
{
	double threshold = FIRST_THRESHOLD;

	refresh(matrix);
	for (;;) {
		int found = extract(matrix, threshold, err);

		if (found < 0 || (!found && threshold <= LAST_THRESHOLD))
			return found;
		if (found)
			refresh(matrix);
		else
			threshold = fmax(threshold * FIRST_THRESHOLD,
					 LAST_THRESHOLD);
	}
}

int grouping_find(const struct moments *moments, struct variables features,
		  struct membership *memberships, struct error *err)
{
	size_t count = features.count;
	struct matrix matrix = {
		.moments = moments,
		.memberships = memberships,
		.points = calloc(count, sizeof(size_t)),
		.count = count,
		.correlations = calloc(count * count, sizeof(double)),
		.squares = calloc(count * count, sizeof(double)),
		.members = calloc(count, sizeof(size_t)),
	};
	int rc;

	if (matrix.points && matrix.correlations && matrix.squares &&
	    matrix.members) {
		for (size_t i = 0; i < count; i++) {
			matrix.points[i] = features.items[i];
			memberships[features.items[i]] =
				(struct membership){ features.items[i], NAN };
		}
		rc = lower_the_threshold(&matrix, err);
	} else {
		rc = fail_memory(err);
	}
	free(matrix.points);
	free(matrix.correlations);
	free(matrix.squares);
	free(matrix.members);
	return rc;
}
