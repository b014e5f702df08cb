#include "spank/sampler/liaison.h"

#include <math.h>

#include "node/stop.h"
#include "util/clock.h"
#include "util/text.h"

/* An order is published this many polls before it takes effect. */
#define POLLS_OF_NOTICE 4
/* Until the lead has confirmed that every node took the first cap. */
#define UNCONFIRMED_POLL_S 2.0
/* How long another node, or the file system, may be silent. */
#define SILENCE_TIMEOUTS 6

int liaison_start(struct liaison *liaison, const struct config *config,
		  const struct job *job, const struct node_plan *plan,
		  struct error *err)
{
	*liaison = (struct liaison){
		.config = config,
		.job = job,
		.courier.fd = -1,
		.coupled = plan->coupled,
		.guarded = plan->guard.mode != GUARD_OFF,
		.heard_ns = clock_now_ns(),
	};
	if (!plan->coupled && !config->cluster.shared_dir[0])
		return 0;
	/* The first order changes nothing: it says that everyone has joined. */
	if (plan->coupled && job->lead)
		liaison_order(liaison, plan->guard.start_mhz, "");
	return courier_start(&liaison->courier, config, job, plan->coupled,
			     err);
}

static double poll_period_s(const struct liaison *liaison)
{
	const struct config *config = liaison->config;

	if (liaison->coupled && liaison->guarded)
		return config->guard.probe_s / POLLS_OF_NOTICE;
	if (liaison->errand.veto[0] ||
	    (liaison->coupled && !liaison->order.number))
		return fmin(UNCONFIRMED_POLL_S, config->node.poll_s);
	return config->node.poll_s;
}

static bool has_waited_too_long(const struct liaison *liaison,
				uint64_t since_ns)
{
	return clock_seconds(clock_now_ns() - since_ns) >
	       SILENCE_TIMEOUTS * liaison->config->node.timeout_s +
		       poll_period_s(liaison);
}

static void hear(struct liaison *liaison, const struct delivery *delivery)
{
	const struct bulletin *bulletin = &delivery->bulletin;

	if (delivery->knows_site)
		stop_remember_site(liaison->config, delivery->site_stopped);
	if (delivery->failed)
		return;
	liaison->heard_ns = clock_now_ns();
	if (bulletin->veto[0]) {
		TEXT_COPY(liaison->trouble, bulletin->veto);
		liaison->errand.veto[0] = '\0';
	}
	if (bulletin->order.number > liaison->order.number) {
		liaison->order = bulletin->order;
		liaison->order_is_due = bulletin->order.at > 0;
		liaison->errand.acknowledged = bulletin->order.number;
	}
	if (bulletin->order.number >= liaison->errand.order.number) {
		liaison->errand.order.number = 0;
		liaison->all_answered |=
			bulletin->acks >= liaison->job->node_count;
	}
}

/* A move is first only announced, and ordered once every node has answered. */
static void publish_wish(struct liaison *liaison)
{
	struct order *order = &liaison->errand.order;

	if (!liaison->wish.clock_mhz || !liaison->all_answered)
		return;
	*order = liaison->wish;
	order->number = liaison->order.number + 1;
	if (!liaison->needs_roll_call) {
		order->at = clock_epoch_s() + liaison->config->guard.probe_s;
		liaison->wish.clock_mhz = 0;
	}
	liaison->needs_roll_call = liaison->all_answered = false;
	liaison->waiting_since_ns = clock_now_ns();
	liaison->poll_ns = 0;
}

static void send_errand(struct liaison *liaison)
{
	/* Counting lists a file for each node, so only while it matters. */
	liaison->errand.counts_acks =
		liaison->coupled && liaison->job->lead &&
		!liaison->all_answered &&
		(liaison->guarded || !liaison->order.number);
	courier_send(&liaison->courier, &liaison->errand);
	liaison->poll_ns = clock_after(poll_period_s(liaison));
}

const char *liaison_tend(struct liaison *liaison, int wait_ms)
{
	struct delivery delivery;
	bool settled;

	if (courier_receive(&liaison->courier, &delivery, wait_ms))
		hear(liaison, &delivery);
	if (!liaison->courier.away && liaison->coupled)
		publish_wish(liaison);
	if (wait_ms || clock_now_ns() >= liaison->poll_ns)
		send_errand(liaison);
	if (wait_ms && courier_receive(&liaison->courier, &delivery, wait_ms))
		hear(liaison, &delivery);
	if (!liaison->coupled)
		return NULL;
	/* A cap that all have taken and that never moves needs no more contact.
	 */
	settled = !liaison->guarded && liaison->order.number;
	if (liaison->trouble[0])
		return liaison->trouble;
	if (!settled && has_waited_too_long(liaison, liaison->heard_ns))
		return "the directory that the job's nodes share does not "
		       "answer";
	if (liaison->errand.counts_acks && !liaison->all_answered &&
	    has_waited_too_long(liaison, liaison->waiting_since_ns))
		return "not every node of the job has taken the cap";
	return NULL;
}

uint64_t liaison_due_ns(const struct liaison *liaison)
{
	uint64_t due_ns =
		liaison->courier.fd < 0 ? UINT64_MAX : liaison->poll_ns;
	uint64_t order_ns =
		liaison->order_is_due
			? clock_after(
				  fmax(0, liaison->order.at - clock_epoch_s()))
			: UINT64_MAX;

	return order_ns < due_ns ? order_ns : due_ns;
}

const struct order *liaison_take_order(struct liaison *liaison)
{
	if (!liaison->order_is_due || clock_epoch_s() < liaison->order.at)
		return NULL;
	liaison->order_is_due = false;
	return &liaison->order;
}

void liaison_order(struct liaison *liaison, uint32_t clock_mhz,
		   const char *reason)
{
	liaison->wish = (struct order){ .clock_mhz = clock_mhz };
	TEXT_COPY(liaison->wish.reason, reason);
	liaison->needs_roll_call = reason[0];
	liaison->waiting_since_ns = clock_now_ns();
}

bool liaison_is_busy(const struct liaison *liaison)
{
	return liaison->wish.clock_mhz || liaison->errand.order.number ||
	       liaison->order_is_due;
}

void liaison_veto(struct liaison *liaison, const char *cause)
{
	if (liaison->coupled && !liaison->trouble[0]) {
		TEXT_COPY(liaison->errand.veto, cause);
		liaison->poll_ns = 0;
	}
	liaison->coupled = liaison->order_is_due = false;
	liaison->wish.clock_mhz = liaison->errand.order.number = 0;
}
