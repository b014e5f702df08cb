/* What the prolog leaves for the sampler, beside the record. */
#ifndef MINOS_NODE_PLAN_FILE_H
#define MINOS_NODE_PLAN_FILE_H

#include "config/settings.h"
#include "guard/plan.h"

struct node_plan {
	struct guard_plan guard;
	bool coupled; /* with other nodes, which must keep the same clock */
	struct clock_grid grid;
};

int plan_file_save(const struct config *config, uint32_t job_id,
		   const struct node_plan *plan, struct error *err);
int plan_file_load(const struct config *config, uint32_t job_id,
		   struct node_plan *plan, struct error *err);

#endif
