/* Taking the references out of the store, for another site. */
#ifndef MINOS_STORE_EXPORT_H
#define MINOS_STORE_EXPORT_H

#include "formats/references.h"
#include "store/store.h"

/*
 * The references of exactly MODEL, or of every model for NULL. One that no
 * admin has named, or not uniquely, is told apart by SITE and its id.
 */
int store_export(struct store *store, const char *model, const char *site,
		 struct reference_set *set, struct error *err);

#endif
