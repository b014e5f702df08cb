#include "guard/phases.h"

#include <math.h>

/* Rates closer than this, as a log ratio, are one phase. */
#define SAME_PHASE 0.15
/* The two capped windows of a probe must agree as closely as this. */
#define STEADY 0.10
/* Old probes fade, so that a share that drifts is followed. */
#define PROBES_REMEMBERED 24
/* No sensor is better than this over one window, whatever a few probes show. */
#define LEAST_NOISE 0.002

/* How far RATE is from what PHASE would show, as a log ratio. */
static double misfit(const struct phase *phase, double rate, double stretch)
{
	double shortfall = log(phase->top_rate / rate);
	/* At a clock that it was not measured at, any share up to 1 may hold.
	 */
	double most = log1p(
		stretch * (phase->measured ? fmin(1, phase->share + 0.25) : 1));
	double least = phase->measured ? log1p(stretch * phase->share / 2) : 0;

	return fmax(0, fmax(shortfall - most, least - shortfall));
}

size_t phases_recognize(struct phases *phases, double rate, double stretch)
{
	size_t best = phases->current;
	double best_misfit;

	if (!phases->count)
		phases->count = 1;
	if (!(rate >= PHASE_WEAK_RATE))
		return 0;
	best_misfit =
		best ? misfit(&phases->items[best], rate, stretch) : INFINITY;
	for (size_t i = 1; i < phases->count && best_misfit > SAME_PHASE; i++) {
		double this_misfit = misfit(&phases->items[i], rate, stretch);

		if (this_misfit < best_misfit) {
			best = i;
			best_misfit = this_misfit;
		}
	}
	if (best_misfit <= SAME_PHASE)
		return best;
	if (phases->count == PHASES_MAX)
		return 0;
	phases->items[phases->count] =
		(struct phase){ .top_rate = rate * (1 + stretch / 2) };
	return phases->count++;
}

bool phase_add_probe(struct phase *phase, double before, double uncapped,
		     double after, double stretch)
{
	double slowdown = uncapped / ((before + after) / 2) - 1;
	double fade = phase->probes < PROBES_REMEMBERED
			      ? 1
			      : 1 - 1.0 / PROBES_REMEMBERED;
	double share = slowdown / stretch;

	/* A cap neither speeds a program up nor slows it by more than 1/f. */
	if (!(fabs(log(before / after)) < STEADY && slowdown > -STEADY &&
	      slowdown < stretch + STEADY))
		return false;
	phase->probes = fade * phase->probes + 1;
	phase->sum = fade * phase->sum + share;
	phase->sum_of_squares = fade * phase->sum_of_squares + share * share +
				pow(LEAST_NOISE / stretch, 2);
	phase->top_rate +=
		(uncapped - phase->top_rate) / fmin(phase->probes, 4);
	if (phase->probes >= PHASE_MIN_PROBES) {
		phase->share = fmax(0, fmin(1, phase->sum / phase->probes));
		phase->measured = true;
	}
	return true;
}

double phase_doubt(const struct phase *phase)
{
	double n = phase->probes;
	double variance;

	if (n < PHASE_MIN_PROBES)
		return INFINITY;
	variance =
		fmax(0, phase->sum_of_squares - phase->sum * phase->sum / n) /
		(n - 1);
	return 2 * sqrt(variance / n);
}

void phase_add_time(struct phase *phase, double duration_s, double stretch)
{
	phase->capped_s += duration_s;
	phase->stretch_s += stretch * duration_s;
}

static double loss_s(const struct phase *phase)
{
	double extra_s =
		phase->stretch_s * (phase->measured ? phase->share : 1);

	return extra_s > 0
		       ? extra_s * phase->capped_s / (phase->capped_s + extra_s)
		       : 0;
}

void phase_set_cap(struct phases *phases, struct phase *phase, uint32_t cap_mhz)
{
	phases->booked_loss_s += loss_s(phase);
	phase->cap_mhz = cap_mhz;
	phase->capped_s = phase->stretch_s = 0;
	phase->probes = phase->sum = phase->sum_of_squares = 0;
}

double phases_loss_s(const struct phases *phases)
{
	double total_s = phases->booked_loss_s;

	for (size_t i = 0; i < phases->count; i++)
		total_s += loss_s(&phases->items[i]);
	return total_s;
}
