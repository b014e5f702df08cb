/* Looking a starting job up, and choosing its clock. */
#ifndef MINOS_NODE_DECIDE_H
#define MINOS_NODE_DECIDE_H

#include "job/record.h"

/*
 * Fills the record's decision. The store is read in a child under a deadline;
 * any fault is logged, and decides for the top clock with the cause.
 */
void node_decide(const struct config *config, const struct clock_grid *grid,
		 struct record *record);

#endif
