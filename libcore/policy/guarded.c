#include "policy/guarded.h"

#include <math.h>

#include "policy/descent.h"
#include "util/text.h"

/* How finely to search a device that takes any clock: under 1% of the top. */
#define SEARCH_STEP_MHZ 10

/* The next clock to consider below CLOCK_MHZ; 0 after LOWEST_MHZ. */
static uint32_t clock_below(const struct clock_grid *grid, uint32_t clock_mhz,
			    uint32_t lowest_mhz)
{
	double step_mhz = grid->step_count ? 1 : SEARCH_STEP_MHZ;
	uint32_t next_mhz = clock_at_most(grid, clock_mhz - step_mhz);

	if (clock_mhz <= lowest_mhz || next_mhz >= clock_mhz)
		return 0;
	return next_mhz > lowest_mhz ? next_mhz : lowest_mhz;
}

static uint32_t highest_under_bound(const struct forecast *forecast)
{
	const struct question *question = forecast->question;
	const struct clock_grid *grid = question->grid;
	uint32_t lowest_mhz = question_floor_mhz(question);

	for (uint32_t mhz = grid->top_mhz; mhz;
	     mhz = clock_below(grid, mhz, lowest_mhz))
		if (forecast_ratio(forecast, stretch_of(mhz, grid->top_mhz)) <
		    question->goal.power.ratio)
			return mhz;
	return 0;
}

static const char *spike_basis(const struct outlook *spikes, bool verified)
{
	if (verified)
		return "by its own runs";
	return spikes->count ? "if its spikes fall as its neighbours' do"
			     : "if its spikes fall with the clock; there is no "
			       "close reference";
}

static void bound_power(const struct forecast *forecast,
			struct decision *decision)
{
	const struct question *question = forecast->question;
	const struct power_bound *bound = &question->goal.power;
	const char *percentile = percentile_names[bound->percentile];
	uint32_t clock_mhz = highest_under_bound(forecast);
	bool verified =
		clock_mhz >= scaling_last(&forecast->spikes.own)->clock_mhz;

	if (!question->target->histogram.spikes) {
		decision_set(decision, question->grid->top_mhz,
			     "no power spikes are recorded at the top clock");
	} else if (!clock_mhz) {
		decision_set(decision, question_floor_mhz(question),
			     "no clock is expected to keep %s under %g TDP; "
			     "this is the lowest allowed",
			     percentile, bound->ratio);
	} else {
		decision_set(decision, clock_mhz,
			     "the highest clock that keeps %s under %g TDP, %s",
			     percentile, bound->ratio,
			     spike_basis(&forecast->spikes, verified));
		decision->verified = verified;
	}
}

/*
 * Whether its own runs reach down to CLOCK_MHZ, and keep the bound there. Not
 * by the forecast, which has the guard's guesses too: a verified run is not
 * probed.
 */
static bool is_borne_out(const struct forecast *forecast, uint32_t clock_mhz)
{
	const struct question *question = forecast->question;
	const struct scaling *time = &forecast->evidence.time;
	double stretch = stretch_of(clock_mhz, question->grid->top_mhz);

	return stretch <= scaling_last(time)->stretch &&
	       scaling_at(time, QUANTITY_TIME, stretch) <=
		       1 + question->goal.slowdown_pct / 100;
}

/*
 * Raises DECISION's clock to the one of least node energy. The candidates do
 * not depend on the host's power and time only rises down the curve, so a
 * hungrier host never gets a lower clock.
 */
static void spare_host(const struct forecast *forecast,
		       struct decision *decision)
{
	const struct question *question = forecast->question;
	const struct clock_grid *grid = question->grid;
	uint32_t lowest_mhz = decision->clock_mhz;
	double least = INFINITY;

	for (uint32_t mhz = grid->top_mhz; mhz;
	     mhz = clock_below(grid, mhz, lowest_mhz)) {
		double energy = forecast_energy(forecast,
						stretch_of(mhz, grid->top_mhz),
						question->goal.host_power_w);

		if (energy < least - BOUND_TOLERANCE) {
			least = energy;
			decision->clock_mhz = mhz;
		}
	}
	if (decision->clock_mhz == lowest_mhz)
		return;
	decision->verified |= is_borne_out(forecast, decision->clock_mhz);
	TEXT_FORMAT(decision->reason,
		    "the bound allows %u MHz, but with %.0f W of host "
		    "power for each GPU the node takes least energy at "
		    "%u MHz",
		    lowest_mhz, question->goal.host_power_w,
		    decision->clock_mhz);
}

static bool has_profile(const struct question *question)
{
	const struct workload *target = question->target;

	if (target->top_mhz != question->grid->top_mhz)
		return false;
	return !isnan(target->sm_pct) || target->histogram.spikes ||
	       workload_point(target, target->top_mhz);
}

void guarded_decide(const struct question *question, struct decision *decision)
{
	enum policy policy = question->goal.objective.policy;
	struct forecast forecast;

	if (!has_profile(question)) {
		decision_set(decision, question->grid->top_mhz,
			     "no GPU activity is recorded at the top clock; "
			     "recording its profile");
		return;
	}
	forecast_make(question, &forecast);
	if (policy == POLICY_POWERCENTRIC)
		bound_power(&forecast, decision);
	else
		descent_decide(&forecast, decision);
	if (policy == POLICY_ENERGY)
		spare_host(&forecast, decision);
	forecast_describe(&forecast, decision);
}
