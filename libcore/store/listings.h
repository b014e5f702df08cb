/*
 * Rows of the views, for people. Each function returns a new JSON value whose
 * keys are the views' columns, or NULL on failure.
 */
#ifndef MINOS_STORE_LISTINGS_H
#define MINOS_STORE_LISTINGS_H

#include "store/store.h"
#include "util/json.h"

/* The latest LIMIT runs, or all for 0, oldest first. */
json_t *store_list_jobs(struct store *store, uint32_t limit, struct error *err);

/* MODEL may be NULL. */
json_t *store_list_workloads(struct store *store, const char *model,
			     bool references_only, struct error *err);

/* By falling clock, the capped curve before the pinned one. */
json_t *store_list_curve(struct store *store, int64_t workload_id,
			 struct error *err);

/*
 * The latest run of JOB ("123", or "120_3" for an array's task), with its
 * "decision", "segments" and "devices".
 */
json_t *store_show_job(struct store *store, const char *job, struct error *err);

/* The latest run of a user's job of that identity, or JSON null. */
json_t *store_latest_run(struct store *store, uint32_t uid,
			 const char *identity, struct error *err);

#endif
