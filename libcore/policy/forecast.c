#include "policy/forecast.h"

#include <math.h>

/* A third of the scale apart, two programs are limited by different things. */
#define MAX_UTIL_DISTANCE 33

static void find_neighbors(const struct question *question, enum metric metric,
			   struct outlook *outlook)
{
	double limit = neighbors_limit(&question->goal, metric);
	size_t count = neighbors_find(question, metric, outlook->nearest,
				      FORECAST_NEIGHBORS);

	if (metric == METRIC_UTILIZATION)
		limit = fmin(limit, MAX_UTIL_DISTANCE);
	while (count && outlook->nearest[count - 1].distance > limit)
		count--;
	outlook->count = count;
}

static void draw_curves(const struct question *question, enum quantity quantity,
			struct outlook *outlook)
{
	enum percentile percentile = question->goal.power.percentile;
	const struct workload *target = question->target;

	outlook->quantity = quantity;
	for (size_t i = 0; i < outlook->count; i++)
		scaling_of_workload(&outlook->curves[i],
				    outlook->nearest[i].workload, quantity,
				    percentile);
	if (question->hold_out)
		scaling_start(&outlook->own, target->top_mhz, 0);
	else
		scaling_of_workload(&outlook->own, target, quantity,
				    percentile);
}

static void share_neighbors(const struct outlook *from, struct outlook *to)
{
	to->count = from->count;
	for (size_t i = 0; i < from->count; i++)
		to->nearest[i] = from->nearest[i];
}

/*
 * The guard may have led the latest run far below any that was timed. There its
 * estimate, which is for the run's mean clock, is a better guide than others'
 * curves.
 */
static void add_guards_estimate(const struct trial *run, struct scaling *time)
{
	uint32_t top_mhz = time->knots->clock_mhz;
	double stretch;
	double share;

	if (!run || !run->steered || isnan(run->estimate_pct) ||
	    run->mean_mhz >= top_mhz)
		return;
	stretch = stretch_of(run->clock_mhz, top_mhz);
	share = run->estimate_pct / 100 / stretch_of(run->mean_mhz, top_mhz);
	scaling_add(time, run->clock_mhz, 1 + fmin(1, fmax(0, share)) * stretch,
		    1);
	scaling_fit(time, QUANTITY_TIME);
}

void forecast_make(const struct question *question, struct forecast *forecast)
{
	forecast->question = question;
	if (question->hold_out)
		evidence_none(question->target->top_mhz, &forecast->evidence);
	else
		evidence_gather(question->target, &forecast->evidence);
	find_neighbors(question, METRIC_UTILIZATION, &forecast->time);
	share_neighbors(&forecast->time, &forecast->power);
	/* Comparing spike vectors is slow, and not worth it for a remark. */
	if (neighbors_metric(&question->goal) == METRIC_SPIKES)
		find_neighbors(question, METRIC_SPIKES, &forecast->spikes);
	else
		share_neighbors(&forecast->time, &forecast->spikes);
	draw_curves(question, QUANTITY_TIME, &forecast->time);
	for (size_t i = 0; i < forecast->time.count; i++)
		scaling_rebase(&forecast->time.curves[i]);
	draw_curves(question, QUANTITY_POWER, &forecast->power);
	draw_curves(question, QUANTITY_SPIKES, &forecast->spikes);
	/* Run times alone may be of unequal work; the evidence has seen to
	 * that. */
	scaling_copy(&forecast->time.own, &forecast->evidence.time);
	add_guards_estimate(forecast->evidence.latest, &forecast->time.own);
}

static double neighbor_value(const struct outlook *outlook, size_t i,
			     double stretch)
{
	double value =
		scaling_at(&outlook->curves[i], outlook->quantity, stretch);

	/* No cap slows a program by more than its stretch: the rest is noise.
	 */
	return outlook->quantity == QUANTITY_TIME ? fmin(value, 1 + stretch)
						  : value;
}

static double neighbors_mean(const struct outlook *outlook, double stretch)
{
	double sum = 0;

	if (!outlook->count)
		return scaling_default(outlook->quantity, stretch);
	for (size_t i = 0; i < outlook->count; i++)
		sum += neighbor_value(outlook, i, stretch);
	return sum / (double)outlook->count;
}

double outlook_expected(const struct outlook *outlook, double stretch)
{
	const struct knot *last = scaling_last(&outlook->own);

	if (stretch <= last->stretch)
		return scaling_at(&outlook->own, outlook->quantity, stretch);
	return last->fitted * neighbors_mean(outlook, stretch) /
	       neighbors_mean(outlook, last->stretch);
}

double forecast_worst_slowdown(const struct forecast *forecast, double stretch)
{
	const struct outlook *time = &forecast->time;
	double dram_pct = forecast->question->target->dram_pct;
	double roofline;
	double doubt;
	double worst = 0;

	if (!time->count)
		return stretch;
	for (size_t i = 0; i < time->count; i++)
		worst = fmax(worst, neighbor_value(time, i, stretch) - 1);
	/* Trust fades with distance, the sooner for each missing neighbour. */
	doubt = time->nearest->distance / MAX_UTIL_DISTANCE *
		(1 - (double)time->count / FORECAST_NEIGHBORS);
	/* Memory that is busy over half the time hides some of the stretch. */
	roofline = stretch * fmin(1, 2 * (1 - dram_pct / 100));
	return worst + doubt * fmax(0, roofline - worst);
}

double forecast_ratio(const struct forecast *forecast, double stretch)
{
	const struct question *question = forecast->question;

	return histogram_percentile(&question->target->histogram,
				    question->goal.power.percentile) *
	       outlook_expected(&forecast->spikes, stretch);
}

double forecast_energy(const struct forecast *forecast, double stretch,
		       double host_power_w)
{
	const struct workload *target = forecast->question->target;
	double top_w = workload_top_power_w(target);
	double host_share = 0;

	if (host_power_w > 0)
		host_share =
			host_power_w /
			(host_power_w + (top_w > 0 ? top_w : target->tdp_w));
	return outlook_expected(&forecast->time, stretch) *
	       (host_share +
		(1 - host_share) * outlook_expected(&forecast->power, stretch));
}

void forecast_describe(const struct forecast *forecast,
		       struct decision *decision)
{
	const struct question *question = forecast->question;
	const struct outlook *consulted =
		neighbors_metric(&question->goal) == METRIC_SPIKES
			? &forecast->spikes
			: &forecast->time;
	double stretch =
		stretch_of(decision->clock_mhz, question->grid->top_mhz);

	neighbors_credit(consulted->nearest, consulted->count, decision);
	decision->slowdown_pct =
		100 * (outlook_expected(&forecast->time, stretch) - 1);
	decision->power_ratio = forecast_ratio(forecast, stretch);
	decision->power_w = workload_top_power_w(question->target) *
			    outlook_expected(&forecast->power, stretch);
	decision->saving_pct =
		100 * (1 - forecast_energy(forecast, stretch, 0));
	decision->node_saving_pct =
		100 * (1 - forecast_energy(forecast, stretch,
					   question->goal.host_power_w));
}
