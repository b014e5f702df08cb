/* Private to store/. */
#ifndef MINOS_STORE_TIMELINE_H
#define MINOS_STORE_TIMELINE_H

#include "job/timeline.h"
#include "store/store.h"

int store_add_timeline(struct store *store, int64_t run_id,
		       const struct timeline *timeline, struct error *err);

#endif
