#include "node/decide.h"

#include "cluster/source.h"
#include "node/state.h"
#include "store/workloads.h"
#include "util/child.h"
#include "util/log.h"

#define SHARE_OF_TIMEOUT 0.3

struct lookup {
	struct decision decision; /* what comes back from the child */
	const struct config *config;
	const struct clock_grid *grid;
	const struct record *record;
};

static int decide_from_store(void *data, struct error *err)
{
	struct lookup *lookup = data;
	struct knowledge knowledge;
	struct store *store = cluster_open_source(lookup->config, err);
	int rc;

	if (!store)
		return -1;
	rc = store_recall_job(store, lookup->record, &knowledge, err);
	store_close(store);
	if (rc == 0) {
		struct question question = knowledge_question(&knowledge);

		question.goal = lookup->record->terms.goal;
		question.grid = lookup->grid;
		policy_decide(&question, &lookup->decision);
	}
	knowledge_clear(&knowledge);
	return rc;
}

void node_decide(const struct config *config, const struct clock_grid *grid,
		 struct record *record)
{
	struct lookup lookup = { .config = config,
				 .grid = grid,
				 .record = record };
	struct decision *decision = &record->decision;
	struct error problem;

	if (!policy_is_adaptive(record->terms.goal.objective.policy)) {
		policy_decide(&(struct question){ .goal = record->terms.goal,
						  .grid = grid },
			      decision);
	} else if (!record->job.identity[0]) {
		decision_set(decision, grid->top_mhz,
			     "what the job runs cannot be seen; name it with "
			     "--minos-tag");
	} else if (child_call(decide_from_store, &lookup,
			      sizeof(lookup.decision),
			      state_deadline(config, SHARE_OF_TIMEOUT),
			      &problem) == 0) {
		*decision = lookup.decision;
	} else {
		log_error(record->job.id, "cannot look the job up: %s",
			  problem.text);
		decision_set(decision, grid->top_mhz,
			     "cannot look the job up: %s", problem.text);
	}
}
