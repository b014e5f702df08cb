/* A set of references on its way into or out of a store. */
#ifndef MINOS_FORMATS_REFERENCES_H
#define MINOS_FORMATS_REFERENCES_H

#include "formats/analysis.h"
#include "formats/sweep_table.h"
#include "util/json.h"

struct reference_point {
	bool pinned;
	uint32_t clock_mhz;
	double gpu_s;
	double energy_j; /* over gpu_s, or NAN */
	struct profile profile;
	double *runtimes_s; /* oldest first */
	size_t runtime_count;
};

/* Nothing in it tells whose job it was. What is unknown is NAN, or "". */
struct reference {
	char name[WORKLOAD_NAME_SIZE];
	char app[WORKLOAD_NAME_SIZE];
	char gpu_model[GPU_MODEL_SIZE];
	char driver[64];
	bool simulated;
	uint32_t node_count;
	uint32_t gpus_per_node;
	double tdp_w;
	uint32_t min_mhz;
	uint32_t top_mhz;
	double bin_width; /* as chosen for its GPU model */
	/* Where unknown, the store takes those of the top clock's point. */
	enum util_source util_source;
	double sm_pct;
	double dram_pct;
	struct reference_point *points; /* capped, then pinned; by clock */
	size_t point_count;
};

/* Starts as zeros. Clear it after any use, also one that failed. */
struct reference_set {
	struct reference *items;
	size_t count;
};

void reference_set_clear(struct reference_set *set);

/* Each appends a blank item. They return NULL or -1 if memory is short. */
struct reference *reference_add(struct reference_set *set);
struct reference_point *reference_add_point(struct reference *reference);
int reference_add_runtime(struct reference_point *point, double runtime_s);

/*
 * Turns a sweep table into references of no GPU model yet, reading the files
 * that its rows name. SOURCE is that of the table's own utilization figures.
 */
int references_from_sweep(const struct sweep_table *table,
			  const char *table_name, enum util_source source,
			  const struct analysis_options *options,
			  struct reference_set *set, struct error *err);

/* What "minos export" writes. NULL if memory is short. */
json_t *references_to_json(const struct reference_set *set);

/* Reads and checks an export, which may come from anywhere. */
int references_read(struct input *input, struct reference_set *set,
		    struct error *err);

#endif
