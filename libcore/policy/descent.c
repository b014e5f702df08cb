#include "policy/descent.h"

#include <math.h>

#include "util/text.h"

/* A step that lands past the knee of a curve costs at most this, once. */
#define MAX_STEP 0.15
/* A smaller step saves less than run-to-run noise can show. */
#define MIN_STEP 0.01
/* A step aims short of the bound, so that noise seldom turns it into a miss. */
#define AIM 0.9
/*
 * The neighbours weigh as much as one run at this stretch: the noise of a
 * slowdown (0.02) over the error of their slope (0.3).
 */
#define PRIOR_STRETCH 0.07
/* Without neighbours: halfway between bound by memory and bound by compute. */
#define BLIND_SLOPE 0.5
/*
 * Where clocks are this far apart, the next may never look safe beforehand. It
 * is tried once if its likely slowdown is under this multiple of the bound.
 */
#define COARSE_STEP 0.03
#define GAMBLE 1.5
/* A slowdown this far over the stretch is not noise: physics is no guide. */
#define DEFIANCE 0.04
/* A clock that is still in doubt after this many runs counts as a miss. */
#define MAX_RETRIES 3
/* Bisection to well under 1 MHz. */
#define SEARCH_ROUNDS 20

static const char *const gauge_phrases[] = {
	[GAUGE_RUN_TIME] = "measured by run time",
	[GAUGE_COUNTER] = "estimated from its progress counter",
	[GAUGE_MEMORY] = "estimated from memory activity",
};

/* Slowdowns here are fractions. */
struct descent {
	const struct forecast *forecast;
	const struct question *question;
	const struct evidence *evidence;
	double bound;
};

/* The lowest allowed clock that stretches by no more than STRETCH. */
static uint32_t clock_within(const struct descent *descent, double stretch)
{
	const struct question *question = descent->question;
	double mhz = stretch_clock_mhz(stretch + BOUND_TOLERANCE,
				       question->grid->top_mhz);

	return clock_at_least(question->grid,
			      fmax(mhz, question->goal.floor_mhz));
}

static void play_safe(const struct descent *descent, const char *why,
		      struct decision *decision)
{
	decision_set(decision, clock_within(descent, descent->bound),
		     "%s, so it gets the cap that is within %g%% even if run "
		     "time follows the clock",
		     why, 100 * descent->bound);
}

static void follow_neighbors(const struct descent *descent,
			     struct decision *decision)
{
	const struct forecast *forecast = descent->forecast;
	const struct clock_grid *grid = descent->question->grid;
	size_t count = forecast->time.count;
	double low = descent->bound;
	double high = stretch_of(fmax(grid->min_mhz, 1), grid->top_mhz) + 1;

	for (int round = 0; round < SEARCH_ROUNDS; round++) {
		double middle = (low + high) / 2;

		if (forecast_worst_slowdown(forecast, middle) <= descent->bound)
			low = middle;
		else
			high = middle;
	}
	if (clock_within(descent, low) < clock_within(descent, descent->bound))
		decision_set(decision, clock_within(descent, low),
			     "%s within %g%% at this clock",
			     count > 1 ? "all of the nearest references stay"
				       : "the one close reference stays",
			     100 * descent->bound);
	else
		play_safe(descent,
			  count ? "its neighbours allow no more"
				: "there is no close reference",
			  decision);
}

static double slowdown_at(const struct knot *knot)
{
	return fmax(knot->measured, knot->fitted) - 1;
}

static bool is_verified(const struct descent *descent, const struct knot *knot)
{
	double error = evidence_error(descent->evidence, knot);
	double bound = descent->bound + BOUND_TOLERANCE;

	/* Where physics says so too, noise gets the benefit of the doubt. */
	if (knot->stretch <= bound)
		return slowdown_at(knot) - 2 * error <= bound;
	return slowdown_at(knot) + error <= bound;
}

/* The top clock's knot if there is no other. */
static const struct knot *lowest_verified(const struct descent *descent)
{
	const struct scaling *time = &descent->evidence->time;
	const struct knot *knot = scaling_last(time);

	while (knot > time->knots && !is_verified(descent, knot))
		knot--;
	return knot;
}

/* Fits t = a + b / f to its own runs, pulled towards the neighbours' slope. */
static double fit_slope(const struct descent *descent)
{
	const struct scaling *time = &descent->evidence->time;
	double reach = scaling_last(time)->stretch + MAX_STEP;
	double squares = PRIOR_STRETCH * PRIOR_STRETCH;
	double products = squares * BLIND_SLOPE;

	if (descent->forecast->time.count)
		products = squares *
			   forecast_worst_slowdown(descent->forecast, reach) /
			   reach;
	for (size_t i = 1; i < time->count; i++) {
		const struct knot *knot = &time->knots[i];

		squares += knot->runs * knot->stretch * knot->stretch;
		products += knot->runs * knot->stretch * (knot->fitted - 1);
	}
	return products / squares;
}

/* The stretch worth trying beyond GOOD, the lowest verified clock. */
static double next_stretch(const struct descent *descent,
			   const struct knot *good)
{
	const struct knot *miss = good + 1;
	double room = AIM * descent->bound - (good->fitted - 1);
	double error;

	if (good == scaling_last(&descent->evidence->time))
		return good->stretch + fmax(room, 0) / fmax(fit_slope(descent),
							    BOUND_TOLERANCE);
	error = evidence_error(descent->evidence, miss);
	if (miss->runs < MAX_RETRIES &&
	    slowdown_at(miss) - error <= descent->bound)
		return miss->stretch;
	room -= error;
	if (room <= 0)
		return good->stretch;
	return good->stretch + (miss->stretch - good->stretch) * room /
				       (slowdown_at(miss) - (good->fitted - 1));
}

static uint32_t step_from(const struct descent *descent, uint32_t from_mhz,
			  double stretch)
{
	const struct clock_grid *grid = descent->question->grid;
	uint32_t wanted_mhz = clock_within(descent, stretch);
	uint32_t limit_mhz = clock_at_least(grid, from_mhz * (1 - MAX_STEP));

	/* On a coarse grid, the next clock is a step however far it is. */
	if (limit_mhz >= from_mhz)
		limit_mhz = clock_at_most(grid, from_mhz - 1.0);
	return wanted_mhz > limit_mhz ? wanted_mhz : limit_mhz;
}

/* The next clock of a coarse grid below GOOD if it is worth a try, or 0. */
static uint32_t gamble(const struct descent *descent, const struct knot *good)
{
	const struct question *question = descent->question;
	const struct clock_grid *grid = question->grid;
	uint32_t next_mhz = clock_at_most(grid, good->clock_mhz - 1.0);
	double stretch = stretch_of(next_mhz, grid->top_mhz);
	double likely = fmin(
		outlook_expected(&descent->forecast->time, stretch),
		good->fitted + fit_slope(descent) * (stretch - good->stretch));

	if (next_mhz > good->clock_mhz * (1 - COARSE_STEP) ||
	    next_mhz < question->goal.floor_mhz)
		return 0;
	if (good != scaling_last(&descent->evidence->time) &&
	    good[1].clock_mhz >= next_mhz)
		return 0;
	return likely - 1 <= GAMBLE * descent->bound ? next_mhz : 0;
}

static bool may_explore(const struct descent *descent)
{
	return descent->evidence->may_explore &&
	       !descent->question->conservative;
}

/* Whether MISS shows that not even the cap that is safe without data is. */
static bool defies_safe_cap(const struct descent *descent,
			    const struct knot *miss)
{
	return miss->stretch <= descent->bound + BOUND_TOLERANCE ||
	       slowdown_at(miss) > miss->stretch + DEFIANCE;
}

static void settle(const struct descent *descent, const struct knot *good,
		   struct decision *decision)
{
	const struct evidence *evidence = descent->evidence;
	const struct knot *miss =
		good == scaling_last(&evidence->time) ? NULL : good + 1;
	const char *gauge = gauge_phrases[evidence->gauge];
	uint32_t good_mhz = clock_within(descent, good->stretch);

	if (miss && !defies_safe_cap(descent, miss) &&
	    clock_within(descent, descent->bound) < good_mhz) {
		play_safe(descent, "no lower clock is verified", decision);
	} else if (miss && good == evidence->time.knots) {
		decision_set(decision, good_mhz,
			     "its own runs slow by %.1f%% even at %u MHz (%s)",
			     100 * slowdown_at(miss), miss->clock_mhz, gauge);
	} else {
		decision_set(decision, good_mhz,
			     "its own runs slow by %.1f%% at %u MHz, within "
			     "%g%% (%s)",
			     100 * slowdown_at(good), good->clock_mhz,
			     100 * descent->bound, gauge);
		decision->verified = true;
	}
}

static void follow_own_runs(const struct descent *descent,
			    struct decision *decision)
{
	const struct evidence *evidence = descent->evidence;
	const struct knot *good = lowest_verified(descent);
	const struct knot *cited =
		good == scaling_last(&evidence->time) ? good : good + 1;
	uint32_t next_mhz;

	settle(descent, good, decision);
	if (!may_explore(descent))
		return;
	next_mhz = step_from(descent, good->clock_mhz,
			     next_stretch(descent, good));
	if (next_mhz > decision->clock_mhz * (1 - MIN_STEP))
		next_mhz = gamble(descent, good);
	if (next_mhz && next_mhz < decision->clock_mhz)
		decision_set(decision, next_mhz,
			     "its own runs slow by %.1f%% at %u MHz (%s); %s "
			     "%u MHz",
			     100 * slowdown_at(cited), cited->clock_mhz,
			     gauge_phrases[evidence->gauge],
			     next_mhz > cited->clock_mhz ? "backing off to"
							 : "trying",
			     next_mhz);
}

/* A workload that keeps coming back can afford one try at the first clock. */
static void take_first_step(const struct descent *descent,
			    struct decision *decision)
{
	const struct knot *top = descent->evidence->time.knots;
	uint32_t next_mhz;

	follow_neighbors(descent, decision);
	if (decision->clock_mhz < top->clock_mhz || top->runs < 2 ||
	    !may_explore(descent))
		return;
	next_mhz = gamble(descent, top);
	if (next_mhz)
		decision_set(decision, next_mhz,
			     "no cap is surely within %g%%; trying the highest",
			     100 * descent->bound);
}

/* The guard never lowers a cap for the least energy, so the next run must. */
static bool is_left_to_step(const struct descent *descent,
			    const struct trial *run)
{
	const struct question *question = descent->question;

	return question->goal.objective.policy == POLICY_ENERGY &&
	       !question->conservative &&
	       run->estimate_pct < question->goal.slowdown_pct / 2;
}

/* The guard saw this program at first hand, which no comparison of runs can. */
static void resume(const struct descent *descent, const struct trial *run,
		   struct decision *decision)
{
	uint32_t top_mhz = descent->question->grid->top_mhz;
	double stretch = stretch_of(run->clock_mhz, top_mhz);
	double bound_pct = 100 * descent->bound;
	bool held = run->start_mhz == run->clock_mhz;
	bool within = run->estimate_pct <= bound_pct;

	if (held && run->estimate_pct > bound_pct)
		stretch *= AIM * bound_pct / run->estimate_pct;
	else if (run->bound_pct > bound_pct && !(held && within))
		stretch *= bound_pct / run->bound_pct;
	else if (held && is_left_to_step(descent, run))
		stretch =
			fmin((1 + stretch) / (1 - MAX_STEP) - 1,
			     stretch * AIM * bound_pct /
				     fmax(run->estimate_pct, BOUND_TOLERANCE));
	if (!within && descent->question->conservative)
		stretch = fmin(stretch, descent->bound);
	decision_set(decision,
		     clock_within(descent, fmax(stretch, descent->bound)),
		     "the guard ended its last run at %u MHz", run->clock_mhz);
	if (!isnan(run->estimate_pct))
		TEXT_APPEND(decision->reason,
			    ", with an estimated slowdown of %.1f%%",
			    run->estimate_pct);
	decision->verified =
		within && held && decision->clock_mhz >= run->clock_mhz;
}

/* A guard that could estimate nothing knew no more than its neighbours did. */
static bool guard_knows_best(const struct evidence *evidence)
{
	const struct trial *run = evidence->latest;

	if (!run || !run->steered || isnan(run->bound_pct))
		return false;
	return !isnan(run->estimate_pct) ||
	       (evidence->work == WORK_EQUAL && evidence->time.count == 1);
}

void descent_decide(const struct forecast *forecast, struct decision *decision)
{
	const struct question *question = forecast->question;
	const struct evidence *evidence = &forecast->evidence;
	const struct descent descent = { forecast, question, evidence,
					 question->goal.slowdown_pct / 100 };

	if (guard_knows_best(evidence)) {
		resume(&descent, evidence->latest, decision);
	} else if (evidence->wants_baseline && !question->conservative) {
		decision_set(decision, question->grid->top_mhz,
			     "an uncapped run is needed to judge the capped "
			     "ones by");
		decision->baseline = true;
	} else if (evidence->time.count > 1) {
		follow_own_runs(&descent, decision);
	} else if (evidence->work == WORK_FIXED_DURATION) {
		play_safe(&descent,
			  "it runs for a fixed time and no rate of progress "
			  "has proved reliable",
			  decision);
	} else if (evidence->work == WORK_VARIES) {
		play_safe(&descent, "its runs do unequal work", decision);
	} else if (question->conservative) {
		play_safe(&descent, "other tasks are trying a lower clock",
			  decision);
	} else {
		take_first_step(&descent, decision);
	}
}
