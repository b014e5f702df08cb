#include "classes/bin_width.h"

#include <math.h>

#include "policy/coverage.h"

const struct bin_trial *
bin_width_choose(const struct workload_set *set,
		 struct bin_trial trials[BIN_WIDTH_CHOICES])
{
	static const double widths[BIN_WIDTH_CHOICES] = { 0.1, 0.15, 0.2 };
	const struct bin_trial *best = trials;

	for (size_t i = 0; i < BIN_WIDTH_CHOICES; i++) {
		trials[i].width = widths[i];
		trials[i].error = coverage_bin_error(set, widths[i]);
		if (trials[i].error < best->error)
			best = &trials[i];
	}
	return isnan(best->error) ? NULL : best;
}
