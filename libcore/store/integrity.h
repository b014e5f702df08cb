/* Whether a store's file is whole. */
#ifndef MINOS_STORE_INTEGRITY_H
#define MINOS_STORE_INTEGRITY_H

#include "store/store.h"

/* Reads every page, and fails if any is damaged. */
int store_verify(struct store *store, struct error *err);

#endif
