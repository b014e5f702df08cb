/* Putting sweep tables into the store. */
#ifndef MINOS_STORE_IMPORT_H
#define MINOS_STORE_IMPORT_H

#include "formats/sweep_table.h"
#include "store/store.h"

struct import {
	const char *model; /* as store_name_model takes it */
	double tdp_w;
	enum util_source source;

	/* The result. */
	char stored_model[GPU_MODEL_SIZE];
	size_t workloads;
	size_t references;
	size_t points;
};

/* All or nothing. A workload imported before, by the same name, is replaced. */
int store_import(struct store *store, const struct sweep_table *table,
		 struct import *import, struct error *err);

#endif
