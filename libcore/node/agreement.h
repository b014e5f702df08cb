/*
 * How the nodes of a job keep one clock, through a directory that they share:
 *
 *   accord    the first prolog's decision, which the others adopt
 *   order     the lead node's latest change of clock, and when it takes effect
 *   ack.N.*   a file for each node, whose latest order was N
 *   veto      some node cannot keep the cap, so every node lifts it
 *
 * Everything here may hang, and gives up root: call it in a child.
 */
#ifndef MINOS_NODE_AGREEMENT_H
#define MINOS_NODE_AGREEMENT_H

#include "guard/plan.h"
#include "job/job.h"

struct accord {
	struct decision decision;
	struct guard_plan guard;
	char model[GPU_MODEL_SIZE];
	uint32_t top_mhz;
	double published_at;
};

/* Publishes ACCORD unless another node was first, and then replaces it. */
int agreement_join(const struct config *config, const struct job *job,
		   struct accord *accord, struct error *err);

int agreement_veto(const struct config *config, const struct job *job,
		   const char *cause, struct error *err);

struct order {
	uint32_t number; /* from 1 */
	uint32_t clock_mhz;
	double at;	  /* seconds since 1970; 0 only asks who is listening */
	char reason[160]; /* "" for a probe */
};

/* What a node has to say. */
struct errand {
	struct order order; /* to publish, if its number is not 0 */
	uint32_t acknowledged;
	bool counts_acks;
	char veto[REASON_SIZE];
};

/* What it hears. */
struct bulletin {
	struct order order;
	uint32_t acks; /* of that order, if they were counted */
	char veto[REASON_SIZE];
};

int agreement_exchange(const struct config *config, const struct job *job,
		       const struct errand *errand, struct bulletin *bulletin,
		       struct error *err);

/* For the lead node, once the job is over. */
int agreement_remove(const struct config *config, const struct job *job,
		     struct error *err);

#endif
