#include "policy/policy.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "policy/paper.h"
#include "util/text.h"

const struct field decision_fields[] = {
	FIELD(struct decision, clock_mhz),
	FIELD(struct decision, neighbor),
	FIELD(struct decision, distance),
	FIELD(struct decision, slowdown_pct),
	FIELD(struct decision, power_ratio),
	FIELD(struct decision, power_w),
	FIELD(struct decision, saving_pct),
	FIELD(struct decision, node_saving_pct),
	FIELD(struct decision, verified),
	FIELD(struct decision, neighbors),
	FIELD(struct decision, reason),
	FIELD_END,
};

void decision_set(struct decision *decision, uint32_t clock_mhz,
		  const char *format, ...)
{
	va_list args;

	*decision = (struct decision){
		.clock_mhz = clock_mhz,
		.distance = NAN,
		.slowdown_pct = NAN,
		.power_ratio = NAN,
		.power_w = NAN,
		.saving_pct = NAN,
		.node_saving_pct = NAN,
	};
	va_start(args, format);
	vsnprintf(decision->reason, sizeof(decision->reason), format, args);
	va_end(args);
}

static void decide_fixed(const struct question *question,
			 struct decision *decision)
{
	uint32_t asked_mhz = question->goal.objective.clock_mhz;
	uint32_t floor_mhz =
		clock_at_least(question->grid, question->goal.floor_mhz);
	uint32_t clock_mhz = clock_at_most(question->grid, asked_mhz);

	if (clock_mhz < floor_mhz)
		clock_mhz = floor_mhz;
	if (clock_mhz == asked_mhz)
		decision_set(decision, clock_mhz, "%u MHz was asked for",
			     asked_mhz);
	else
		decision_set(decision, clock_mhz,
			     "%u MHz is the nearest allowed clock to the %u "
			     "MHz asked for",
			     clock_mhz, asked_mhz);
}

void policy_decide(const struct question *question, struct decision *decision)
{
	enum policy policy = question->goal.objective.policy;
	uint32_t top_mhz = question->grid->top_mhz;

	if (policy == POLICY_FIXED || policy == POLICY_PINNED)
		decide_fixed(question, decision);
	else if (!policy_is_adaptive(policy))
		decision_set(decision, top_mhz, "only recording");
	else if (!question->target)
		decision_set(
			decision, top_mhz,
			"first run of this workload; recording its profile");
	else
		paper_decide(question, decision);
}
