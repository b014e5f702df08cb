#include "classes/kind.h"

/*
 * In the paper, Low-spike workloads keep over 70% of their samples under the
 * TDP, and High-spike ones have about 90% over it.
 */
#define LOW_SPIKE_MAX_SHARE 0.3
#define HIGH_SPIKE_MIN_SHARE 0.7

/*
 * Its compute class has SM over 40% and DRAM under 15%, so about three to one.
 * In its memory class DRAM is the busier of the two.
 */
#define COMPUTE_MIN_RATIO 3.0

const char *const power_kind_names[] = { "Low-spike", "Mixed", "High-spike",
					 NULL };
const char *const util_kind_names[] = { "compute", "memory", "hybrid", NULL };

double kind_share_over_tdp(const struct histogram *histogram)
{
	struct spike_vector vector;

	/* At this width the first bin ends at the TDP. */
	histogram_vector(histogram, 1 - SPIKE_RATIO, &vector);
	return histogram->spikes ? 1 - vector.shares[0] : 0;
}

enum power_kind kind_of_power(const struct histogram *histogram)
{
	double share = kind_share_over_tdp(histogram);

	if (share < LOW_SPIKE_MAX_SHARE)
		return POWER_LOW_SPIKE;
	return share > HIGH_SPIKE_MIN_SHARE ? POWER_HIGH_SPIKE : POWER_MIXED;
}

enum util_kind kind_of_utilization(double sm_pct, double dram_pct)
{
	if (dram_pct > sm_pct)
		return UTIL_MEMORY;
	return sm_pct > COMPUTE_MIN_RATIO * dram_pct ? UTIL_COMPUTE
						     : UTIL_HYBRID;
}
