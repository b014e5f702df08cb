/*
 * Rows of the views, for people. Each function returns a new JSON value whose
 * keys are the views' columns, or NULL on failure.
 */
#ifndef MINOS_STORE_LISTINGS_H
#define MINOS_STORE_LISTINGS_H

#include "profile/profile.h"
#include "store/selection.h"

/* By falling clock, the capped curve before the pinned one. */
json_t *store_list_curve(struct store *store, int64_t workload_id,
			 struct error *err);

/*
 * The latest run of a job, a task or any task of an array, with its "decision",
 * "segments", "devices" and "moves"; or JSON null.
 */
json_t *store_find_run(struct store *store, const struct job_name *name,
		       struct error *err);

/* The latest run of a user's job of that identity, or JSON null. */
json_t *store_latest_run(struct store *store, uint32_t uid,
			 const char *identity, struct error *err);

/* Of the whole run, at every clock. */
int store_run_profile(struct store *store, int64_t run_id,
		      struct profile *profile, struct error *err);

#endif
