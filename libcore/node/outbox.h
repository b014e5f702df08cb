/*
 * Finished records wait here until they are safely in the store, so a store
 * that is locked, full or damaged loses nothing.
 */
#ifndef MINOS_NODE_OUTBOX_H
#define MINOS_NODE_OUTBOX_H

#include "job/record.h"

int outbox_put(const struct config *config, const struct record *record,
	       struct error *err);

/* Moves every waiting record into the store. Logs what it sets aside. */
int outbox_deliver(const struct config *config, struct error *err);

#endif
