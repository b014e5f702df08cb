#include "guard/plan.h"

#include <math.h>

#include "policy/time_limit.h"

static const char *const mode_names[] = { "off", "slowdown", "power", NULL };

const struct field guard_plan_fields[] = {
	FIELD_ENUM(struct guard_plan, mode, mode_names),
	FIELD(struct guard_plan, probe_s),
	FIELD(struct guard_plan, bound_pct),
	FIELD_ENUM(struct guard_plan, percentile, percentile_names),
	FIELD(struct guard_plan, power_ratio),
	FIELD(struct guard_plan, start_mhz),
	FIELD(struct guard_plan, safe_mhz),
	FIELD(struct guard_plan, floor_mhz),
	FIELD(struct guard_plan, may_lower),
	FIELD(struct guard_plan, first_run),
	FIELD(struct guard_plan, verified),
	FIELD(struct guard_plan, expected_sm_pct),
	FIELD(struct guard_plan, expected_dram_pct),
	FIELD_END,
};

static enum guard_mode choose_mode(const struct question *question,
				   const struct decision *decision)
{
	const struct goal *goal = &question->goal;

	if (!policy_is_adaptive(goal->objective.policy) ||
	    goal->method != METHOD_GUARDED)
		return GUARD_OFF;
	if (decision->baseline)
		return GUARD_OFF;
	if (goal->objective.policy == POLICY_POWERCENTRIC)
		return GUARD_POWER;
	/* A known workload at the top clock is one that cannot be slowed.
	 */
	return question->target &&
			       decision->clock_mhz == question->grid->top_mhz
		       ? GUARD_OFF
		       : GUARD_SLOWDOWN;
}

struct guard_plan guard_plan_make(const struct question *question,
				  const struct decision *decision,
				  double probe_s)
{
	const struct workload *target = question->target;
	const struct clock_grid *grid = question->grid;
	const struct goal *goal = &question->goal;
	bool comparable = target && target->source == UTIL_SOURCE_ACTIVITY;
	double floor_mhz = fmax(goal->floor_mhz,
				target ? time_limit_floor_mhz(question) : 0);

	return (struct guard_plan){
		.mode = choose_mode(question, decision),
		.probe_s = probe_s,
		.bound_pct = goal->slowdown_pct,
		.percentile = goal->power.percentile,
		.power_ratio = goal->power.ratio,
		.start_mhz = decision->clock_mhz,
		.safe_mhz = clock_at_least(
			grid,
			fmax(floor_mhz,
			     grid->top_mhz / (1 + goal->slowdown_pct / 100))),
		.floor_mhz = clock_at_least(grid, floor_mhz),
		/* For the least energy, a lower clock need not be a better one.
		 */
		.may_lower = goal->objective.policy == POLICY_PERFCENTRIC &&
			     !question->conservative,
		.first_run = !target,
		.verified = decision->verified,
		.expected_sm_pct = comparable ? target->sm_pct : NAN,
		.expected_dram_pct = comparable ? target->dram_pct : NAN,
	};
}

bool guard_plan_fits(const struct guard_plan *plan, uint32_t nodes,
		     uint32_t max_nodes)
{
	/* A probe is a step in the machine's power, and grows with the job. */
	return nodes <= max_nodes && !(plan->first_run && nodes > 1);
}

void guard_first_target(const struct profile *profile,
			const struct clock_grid *grid, double tdp_w,
			bool simulated, struct curve_point *top,
			struct workload *target)
{
	*top = (struct curve_point){
		.clock_mhz = grid->top_mhz,
		.runtime_s = NAN,
		.power_w = profile_power_w(profile),
		.sm_pct = profile_sm_pct(profile),
		.dram_pct = profile_dram_pct(profile),
	};
	for (int i = 0; i < PERCENTILE_COUNT; i++)
		top->ratios[i] =
			profile->histogram.spikes
				? histogram_percentile(&profile->histogram,
						       (enum percentile)i)
				: 0;
	*target = (struct workload){
		.simulated = simulated,
		.tdp_w = tdp_w,
		.min_mhz = grid->min_mhz,
		.top_mhz = grid->top_mhz,
		.sm_pct = top->sm_pct,
		.dram_pct = top->dram_pct,
		.sensor_period_s = profile_sensor_period_s(profile),
		.histogram = profile->histogram,
		.points = top,
		.point_count = 1,
	};
}
