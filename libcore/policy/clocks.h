/* The clocks that a GPU can be capped at. */
#ifndef MINOS_POLICY_CLOCKS_H
#define MINOS_POLICY_CLOCKS_H

#include <stddef.h>
#include <stdint.h>

#define CLOCK_GRID_MAX_STEPS 512
#define CLOCK_MAX_MHZ 10000

struct clock_grid {
	uint32_t min_mhz;
	uint32_t top_mhz;  /* a cap here is no cap */
	size_t step_count; /* 0 if every whole MHz will do */
	uint16_t steps_mhz[CLOCK_GRID_MAX_STEPS]; /* rising; ends at top_mhz */
};

/* The nearest supported clock on that side of MHZ, else the grid's end. */
uint32_t clock_at_least(const struct clock_grid *grid, double mhz);
uint32_t clock_at_most(const struct clock_grid *grid, double mhz);

#endif
