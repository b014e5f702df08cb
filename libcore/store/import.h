/* Putting references and kernel profiles from files into the store. */
#ifndef MINOS_STORE_IMPORT_H
#define MINOS_STORE_IMPORT_H

#include "formats/references.h"
#include "store/store.h"

struct import_counts {
	size_t workloads;
	size_t references; /* the workloads with enough clocks to steer by */
	size_t points;
};

/*
 * All or nothing. A workload imported before, by the same name, is replaced. A
 * bin width that this site has chosen stays.
 */
int store_import(struct store *store, const struct reference_set *set,
		 struct import_counts *counts, struct error *err);

/* From now on, these are the workload's utilization. */
int store_attach_kernels(struct store *store, int64_t workload_id,
			 const struct kernel_summary *kernels,
			 struct error *err);

#endif
