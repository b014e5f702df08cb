/* Loading workloads for the policies. */
#ifndef MINOS_STORE_WORKLOADS_H
#define MINOS_STORE_WORKLOADS_H

#include "job/record.h"
#include "store/store.h"

/* Everything in the store that one decision depends on. */
struct knowledge {
	bool found; /* whether anything usable is known of the target */
	struct workload target;
	struct workload_set references;
	double bin_width;
};

void knowledge_clear(struct knowledge *knowledge);

/* A question with all but the goal and the grid filled in. */
struct question knowledge_question(const struct knowledge *knowledge);

/*
 * These two load the references of the target's GPU model, and those imported
 * under a shorter name for it. Clear KNOWLEDGE afterwards, also on failure.
 */
int store_recall_job(struct store *store, const struct record *record,
		     struct knowledge *knowledge, struct error *err);
int store_recall_workload(struct store *store, int64_t workload_id,
			  struct knowledge *knowledge, struct error *err);

/* With its history; its id is 0 if there is none. Clear it also on failure. */
int store_load_workload(struct store *store, int64_t workload_id,
			struct workload *workload, struct error *err);

/* Those of exactly MODEL, by name, without history. Clear SET in any case. */
int store_load_workloads(struct store *store, const char *model,
			 bool references_only, struct workload_set *set,
			 struct error *err);

/* The width chosen for MODEL's spike vectors, or the default. */
int store_get_bin_width(struct store *store, const char *model,
			double *bin_width, struct error *err);

#endif
