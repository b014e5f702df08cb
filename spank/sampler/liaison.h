/*
 * The sampler's dealings with the rest of the cluster: it hears of the site's
 * stop, and keeps a job's nodes at one clock. Every node, the lead too, changes
 * its clock only on an order that it has read back. If any node falls out of
 * step, all lift the cap.
 */
#ifndef MINOS_SAMPLER_LIAISON_H
#define MINOS_SAMPLER_LIAISON_H

#include "node/plan_file.h"
#include "spank/sampler/courier.h"

/* Private to liaison.c, but for courier.fd and coupled. */
struct liaison {
	const struct config *config;
	const struct job *job;
	struct courier courier;
	bool coupled;
	bool guarded;
	struct errand errand;
	uint64_t poll_ns;
	uint64_t heard_ns;

	struct order order; /* the latest heard */
	bool order_is_due;  /* and not yet carried out */
	/* On the lead: what is to be ordered once all have answered the last.
	 */
	struct order wish;
	bool needs_roll_call;
	bool all_answered;
	uint64_t waiting_since_ns;
	char trouble[REASON_SIZE];
};

/* Forks, so call it before starting threads. */
int liaison_start(struct liaison *liaison, const struct config *config,
		  const struct job *job, const struct node_plan *plan,
		  struct error *err);

/*
 * Takes in news, waiting up to WAIT_MS for the latest, and sends out what is
 * due. Returns why the job must run uncapped from now on, or NULL.
 */
const char *liaison_tend(struct liaison *liaison, int wait_ms);

/* When liaison_tend or liaison_take_order next has something to do. */
uint64_t liaison_due_ns(const struct liaison *liaison);

/* Returns an order whose time has come, once; else NULL. */
const struct order *liaison_take_order(struct liaison *liaison);

/* On the lead: has every node go to CLOCK_MHZ. REASON is "" for a probe. */
void liaison_order(struct liaison *liaison, uint32_t clock_mhz,
		   const char *reason);

/* Whether an order of the lead's has yet to take effect. */
bool liaison_is_busy(const struct liaison *liaison);

/* Tells the other nodes to lift their caps, and stops following orders. */
void liaison_veto(struct liaison *liaison, const char *cause);

#endif
