/*
 * Workloads grouped by their power spikes and by their utilization (sections 4
 * and 6.1 of the paper). The groups explain; no decision depends on them.
 */
#ifndef MINOS_CLASSES_CLASSES_H
#define MINOS_CLASSES_CLASSES_H

#include "classes/kind.h"
#include "classes/partition.h"
#include "classes/ward.h"
#include "policy/workload.h"

/* Ward's linkage needs 8 bytes for each pair: 256 MB at this size. */
#define CLASSES_MAX_WORKLOADS 8000
#define CLASSES_DEFAULT_SEED 1

/*
 * The workloads that are grouped: those that have the data and are comparable
 * with most others. Beyond the limit, references and then the newest are kept.
 */
struct members {
	const struct workload **items; /* in the order of their set */
	size_t count;
};

struct power_class {
	enum power_kind kind;
	struct branch branch;
	/* Means over its workloads. */
	double p90;
	double share_over_tdp;
};

struct classes {
	const char *basis; /* "measured", "simulated" or both */
	enum util_source source;
	double bin_width;

	/* The leaves of the tree. Its top three branches are the classes. */
	struct members spiking;
	struct dendrogram tree;
	struct power_class power[POWER_KIND_COUNT]; /* by rising p90 */
	size_t power_count;

	/* The points of the partition: x is DRAM and y is SM utilization. */
	struct members active;
	struct partition partition;
};

/* CLASSES points into SET. Clear it also on failure. */
int classes_find(const struct workload_set *set, double bin_width,
		 uint64_t seed, struct classes *classes, struct error *err);
void classes_clear(struct classes *classes);

/* The class of the leaf at PLACE in the tree's order. */
enum power_kind classes_power_kind(const struct classes *classes, size_t place);

/* The class of a cluster of the partition, judged by its centre. */
enum util_kind classes_cluster_kind(const struct classes *classes,
				    size_t cluster);

/* That of an active member's cluster; its own if there are no clusters. */
enum util_kind classes_util_kind(const struct classes *classes, size_t member);

#endif
