/*
 * Decides when to read a sensor next: as often as the site asks, but no more
 * often than it changes, and less often when reads are slow.
 */
#ifndef MINOS_PROFILE_PACER_H
#define MINOS_PROFILE_PACER_H

#include <stdint.h>

/* Set the first two members and zero the rest. */
struct pacer {
	uint64_t period_ns;
	double max_duty; /* the largest share of time to spend in reads */

	uint64_t sensor_period_ns; /* as last measured; 0 before that */
	uint64_t shortest_ns;	   /* in the measurement under way */
	uint32_t fresh_readings;
	uint32_t repeats; /* since the last fresh reading */
	double read_cost_ns;
};

/*
 * Returns the time from the start of a read to the start of the next. The read
 * took COST_NS, and its value was AGE_NS newer than the last fresh one: 0 for a
 * repeat or a failure.
 */
uint64_t pacer_next(struct pacer *pacer, uint64_t cost_ns, uint64_t age_ns);

#endif
