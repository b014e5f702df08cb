/*
 * Looking a job up, and choosing its clock. The store is read in a child under
 * a deadline; any fault is logged, and decides for the top clock with the
 * cause.
 */
#ifndef MINOS_NODE_DECIDE_H
#define MINOS_NODE_DECIDE_H

#include "job/record.h"
#include "node/plan_file.h"

/* Fills the record's decision and the guard's plan. PLAN has the grid. */
void node_decide(const struct config *config, struct record *record,
		 struct node_plan *plan);

/* For a first run that is under way: decides by its profile so far. */
void node_decide_midway(const struct config *config, struct record *record,
			const struct clock_grid *grid);

#endif
