/* What the study of a GPU model's workloads needs of the store. */
#ifndef MINOS_STORE_CLASSES_H
#define MINOS_STORE_CLASSES_H

#include "policy/workload.h"
#include "store/store.h"

/*
 * Gives each workload its owner's label, if an admin has not named it. The
 * names are then fit for their owners and admins only.
 */
int store_label_workloads(struct store *store, struct workload_set *set,
			  struct error *err);

/* From now on, decisions for MODEL compare spike vectors of this width. */
int store_set_bin_width(struct store *store, const char *model,
			double bin_width, struct error *err);

#endif
