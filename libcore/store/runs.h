/* Putting nodes' records into the store. */
#ifndef MINOS_STORE_RUNS_H
#define MINOS_STORE_RUNS_H

#include "job/record.h"
#include "store/store.h"

/*
 * Merges RECORD into its run, all or nothing, and learns from the run once
 * every node has reported. A record that is already there changes nothing.
 */
int store_add_record(struct store *store, const struct record *record,
		     struct error *err);

#endif
