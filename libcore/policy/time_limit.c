#include "policy/time_limit.h"

#include <math.h>

/* Leaves room for run-to-run noise. */
#define USABLE_SHARE 0.97
/* The slowest of these speaks for the next; older ones would bar any step. */
#define RECENT_RUNS 3

/* A lower clock stretches a run at most in proportion; a higher may not help.
 */
static double needed_mhz(const struct question *question, double clock_mhz,
			 double runtime_s)
{
	double share = runtime_s / (USABLE_SHARE * question->time_limit_s);

	return share > 1 ? question->grid->top_mhz : clock_mhz * share;
}

static double needed_by_trials(const struct question *question)
{
	const struct run_history *history = &question->target->history;
	const struct trial *trials[HISTORY_TRIALS];
	size_t counted = 0;
	double mhz = 0;

	/* A new driver does not make a long job short, so every trial counts.
	 */
	for (size_t i = 0; i < history->count; i++)
		trials[i] = &history->trials[i];
	if (trials_run_to_limit(trials, history->count))
		return 0;
	for (size_t i = history->count; i-- > 0 && counted < RECENT_RUNS;) {
		const struct trial *trial = trials[i];

		if (trial->outcome != OUTCOME_COMPLETED &&
		    trial->outcome != OUTCOME_TIMED_OUT)
			continue;
		mhz = fmax(mhz, needed_mhz(question, trial->mean_mhz,
					   trial->runtime_s));
		counted++;
	}
	return mhz;
}

uint32_t time_limit_floor_mhz(const struct question *question)
{
	const struct workload *target = question->target;
	const struct curve_point *top = workload_point(target, target->top_mhz);
	double mhz = 0;

	if (!(question->time_limit_s > 0))
		return 0;
	if (target->history.count && !question->hold_out)
		mhz = needed_by_trials(question);
	else if (top)
		mhz = needed_mhz(question, top->clock_mhz, top->runtime_s);
	return mhz > 0 ? clock_at_least(question->grid, mhz) : 0;
}
