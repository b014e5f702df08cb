/* Keeping a workload's history. Private to store/. */
#ifndef MINOS_STORE_TRIALS_H
#define MINOS_STORE_TRIALS_H

#include "policy/history.h"
#include "store/store.h"

/* The history's setup is that of its latest trial. */
int store_load_history(struct store *store, int64_t workload_id,
		       struct run_history *history, struct error *err);

/* As history_add. Call inside a transaction. */
int store_add_trial(struct store *store, int64_t workload_id,
		    const struct trial *trial, struct error *err);

#endif
