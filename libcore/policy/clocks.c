#include "policy/clocks.h"

#include <math.h>

static double clamp(const struct clock_grid *grid, double mhz)
{
	return fmax(fmin(mhz, grid->top_mhz), grid->min_mhz);
}

uint32_t clock_at_least(const struct clock_grid *grid, double mhz)
{
	uint32_t wanted_mhz = (uint32_t)ceil(clamp(grid, mhz));

	for (size_t i = 0; i < grid->step_count; i++)
		if (grid->steps_mhz[i] >= wanted_mhz)
			return grid->steps_mhz[i];
	return wanted_mhz;
}

uint32_t clock_at_most(const struct clock_grid *grid, double mhz)
{
	uint32_t wanted_mhz = (uint32_t)floor(clamp(grid, mhz));

	for (size_t i = grid->step_count; i-- > 0;)
		if (grid->steps_mhz[i] <= wanted_mhz)
			return grid->steps_mhz[i];
	return wanted_mhz;
}
