#include "classes/classes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef int comparison(const void *left, const void *right);

static const char *basis_of(const struct workload_set *set)
{
	size_t simulated = 0;

	for (size_t i = 0; i < set->count; i++)
		simulated += set->items[i].simulated;
	if (!simulated)
		return "measured";
	return simulated == set->count ? "simulated" : "measured and simulated";
}

static enum util_source commonest_source(const struct workload_set *set)
{
	size_t kernel = 0;

	for (size_t i = 0; i < set->count; i++)
		kernel += set->items[i].source == UTIL_SOURCE_KERNEL;
	return 2 * kernel > set->count ? UTIL_SOURCE_KERNEL
				       : UTIL_SOURCE_ACTIVITY;
}

static const struct workload *member_at(const void *item)
{
	return *(const struct workload *const *)item;
}

static int by_place(const void *left, const void *right)
{
	return member_at(left) < member_at(right) ? -1 : 1;
}

static int by_importance(const void *left, const void *right)
{
	const struct workload *a = member_at(left);
	const struct workload *b = member_at(right);

	if (a->is_reference != b->is_reference)
		return a->is_reference ? -1 : 1;
	return a->id > b->id ? -1 : 1;
}

/* Unknown periods go last. */
static int by_period(const void *left, const void *right)
{
	double a = fmin(member_at(left)->sensor_period_s, INFINITY);
	double b = fmin(member_at(right)->sensor_period_s, INFINITY);

	return (a > b) - (a < b);
}

static void sort_members(struct members *members, comparison *compare)
{
	qsort((void *)members->items, members->count,
	      sizeof(const struct workload *), compare);
}

/* A slower sensor averages spikes away, so its vectors are of another shape. */
static void keep_usual_periods(struct members *members)
{
	size_t known = 0;
	size_t kept = 0;
	double median_s;

	sort_members(members, by_period);
	while (known < members->count &&
	       !isnan(members->items[known]->sensor_period_s))
		known++;
	median_s = known ? members->items[known / 2]->sensor_period_s : NAN;
	for (size_t i = 0; i < members->count; i++) {
		double period_s = members->items[i]->sensor_period_s;

		if (!(period_s > 2 * median_s || median_s > 2 * period_s))
			members->items[kept++] = members->items[i];
	}
	members->count = kept;
}

static void keep_most_important(struct members *members)
{
	sort_members(members, by_importance);
	if (members->count > CLASSES_MAX_WORKLOADS)
		members->count = CLASSES_MAX_WORKLOADS;
	sort_members(members, by_place);
}

static int gather_members(const struct workload_set *set,
			  struct classes *classes, struct error *err)
{
	struct members *spiking = &classes->spiking;
	struct members *active = &classes->active;
	size_t size = sizeof(const struct workload *);

	spiking->items = (const struct workload **)calloc(set->count + 1, size);
	active->items = (const struct workload **)calloc(set->count + 1, size);
	if (!spiking->items || !active->items)
		return fail_memory(err);
	for (size_t i = 0; i < set->count; i++) {
		const struct workload *workload = &set->items[i];

		if (workload->source != classes->source)
			continue;
		if (workload->histogram.spikes)
			spiking->items[spiking->count++] = workload;
		if (isfinite(workload->sm_pct + workload->dram_pct))
			active->items[active->count++] = workload;
	}
	keep_usual_periods(spiking);
	keep_most_important(spiking);
	keep_most_important(active);
	return 0;
}

static double vector_distance(size_t a, size_t b, const void *context)
{
	const struct spike_vector *vectors = context;

	return spike_vector_distance(&vectors[a], &vectors[b]);
}

static int grow_tree(struct classes *classes, struct error *err)
{
	const struct members *spiking = &classes->spiking;
	struct spike_vector *vectors =
		calloc(spiking->count + 1, sizeof(*vectors));
	int rc;

	if (!vectors)
		return fail_memory(err);
	for (size_t i = 0; i < spiking->count; i++)
		histogram_vector(&spiking->items[i]->histogram,
				 classes->bin_width, &vectors[i]);
	rc = ward_cluster(spiking->count, vector_distance, vectors,
			  &classes->tree, err);
	free(vectors);
	return rc;
}

static struct power_class describe_branch(const struct classes *classes,
					  struct branch branch)
{
	struct power_class class = { .branch = branch };

	for (size_t i = 0; i < branch.size; i++) {
		size_t leaf = classes->tree.order[branch.first + i];
		const struct histogram *spikes =
			&classes->spiking.items[leaf]->histogram;

		/* This stands only for a branch that is one leaf. */
		class.kind = kind_of_power(spikes);
		class.p90 += histogram_percentile(spikes, PERCENTILE_P90);
		class.share_over_tdp += kind_share_over_tdp(spikes);
	}
	class.p90 /= (double)branch.size;
	class.share_over_tdp /= (double)branch.size;
	return class;
}

static int by_p90(const void *left, const void *right)
{
	const struct power_class *a = left;
	const struct power_class *b = right;

	if (a->p90 != b->p90)
		return a->p90 < b->p90 ? -1 : 1;
	return a->branch.first < b->branch.first ? -1 : 1;
}

/* Three branches are named by rank. Fewer are single workloads. */
static void name_branches(struct classes *classes)
{
	struct branch branches[POWER_KIND_COUNT];
	size_t count =
		dendrogram_cut(&classes->tree, POWER_KIND_COUNT, branches);

	for (size_t i = 0; i < count; i++)
		classes->power[i] = describe_branch(classes, branches[i]);
	qsort(classes->power, count, sizeof(classes->power[0]), by_p90);
	for (size_t i = 0; count == POWER_KIND_COUNT && i < count; i++)
		classes->power[i].kind = (enum power_kind)i;
	classes->power_count = count;
}

static int partition_active(struct classes *classes, uint64_t seed,
			    struct error *err)
{
	const struct members *active = &classes->active;
	struct xy *points = calloc(active->count + 1, sizeof(*points));
	int rc;

	if (!points)
		return fail_memory(err);
	for (size_t i = 0; i < active->count; i++)
		points[i] = (struct xy){ active->items[i]->dram_pct,
					 active->items[i]->sm_pct };
	rc = partition_choose(points, active->count, seed, &classes->partition,
			      err);
	free(points);
	return rc;
}

int classes_find(const struct workload_set *set, double bin_width,
		 uint64_t seed, struct classes *classes, struct error *err)
{
	*classes = (struct classes){ .basis = basis_of(set),
				     .source = commonest_source(set),
				     .bin_width = bin_width };
	if (gather_members(set, classes, err) < 0 ||
	    grow_tree(classes, err) < 0)
		return -1;
	name_branches(classes);
	return partition_active(classes, seed, err);
}

void classes_clear(struct classes *classes)
{
	free((void *)classes->spiking.items);
	free((void *)classes->active.items);
	free(classes->partition.clusters);
	dendrogram_clear(&classes->tree);
	memset(classes, 0, sizeof(*classes));
}

enum power_kind classes_power_kind(const struct classes *classes, size_t place)
{
	const struct power_class *class = classes->power;

	while (place < class->branch.first ||
	       place >= class->branch.first + class->branch.size)
		class ++;
	return class->kind;
}

enum util_kind classes_cluster_kind(const struct classes *classes,
				    size_t cluster)
{
	struct xy center = classes->partition.centers[cluster];

	return kind_of_utilization(center.y, center.x);
}

enum util_kind classes_util_kind(const struct classes *classes, size_t member)
{
	const struct workload *workload = classes->active.items[member];

	if (!classes->partition.k)
		return kind_of_utilization(workload->sm_pct,
					   workload->dram_pct);
	return classes_cluster_kind(classes,
				    classes->partition.clusters[member]);
}
