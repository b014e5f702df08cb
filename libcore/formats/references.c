#include "formats/references.h"

#include <math.h>
#include <stdlib.h>

#include "util/array.h"

void reference_set_clear(struct reference_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct reference *reference = &set->items[i];

		for (size_t j = 0; j < reference->point_count; j++)
			free(reference->points[j].runtimes_s);
		free(reference->points);
	}
	free(set->items);
	*set = (struct reference_set){ 0 };
}

struct reference *reference_add(struct reference_set *set)
{
	struct reference *items =
		array_grow(set->items, set->count, sizeof(*items));

	if (!items)
		return NULL;
	set->items = items;
	items[set->count] = (struct reference){ .node_count = 1,
						.gpus_per_node = 1,
						.tdp_w = NAN,
						.bin_width = NAN,
						.sm_pct = NAN,
						.dram_pct = NAN };
	return &items[set->count++];
}

struct reference_point *reference_add_point(struct reference *reference)
{
	struct reference_point *points = array_grow(
		reference->points, reference->point_count, sizeof(*points));

	if (!points)
		return NULL;
	reference->points = points;
	return &points[reference->point_count++];
}

int reference_add_runtime(struct reference_point *point, double runtime_s)
{
	double *runtimes_s = array_grow(point->runtimes_s, point->runtime_count,
					sizeof(*runtimes_s));

	if (!runtimes_s)
		return -1;
	point->runtimes_s = runtimes_s;
	runtimes_s[point->runtime_count++] = runtime_s;
	return 0;
}
