/* Undoing what a partial record did. Private to store/; use in a transaction.
 */
#ifndef MINOS_STORE_PARTIALS_H
#define MINOS_STORE_PARTIALS_H

#include "job/record.h"
#include "store/store.h"

/* Notes what RECORD adds to the segments of its run. */
int store_note_partial(struct store *store, const struct record *record,
		       int64_t run_id, struct error *err);

/* Takes NODE, whose record must be a partial one, out of its run. */
int store_retract_partial(struct store *store, const char *node, int64_t run_id,
			  struct error *err);

#endif
