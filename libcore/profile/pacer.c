#include "profile/pacer.h"

/*
 * The sensor's period is the shortest gap among this many fresh readings taken
 * at full rate; a mean would count our own late wake-ups too.
 */
#define MEASURED_READINGS 16
#define READINGS_BETWEEN_MEASUREMENTS 4096
/* One slow read in a hundred is the scheduler's doing, not the sensor's. */
#define COST_SMOOTHING 64
/* After this many repeats in a row, poll a dead sensor ever more slowly. */
#define PATIENT_REPEATS 256
#define MAX_BACKOFF 1000

static uint64_t sensor_wait_ns(struct pacer *pacer, uint64_t age_ns)
{
	uint32_t position;

	if (!age_ns) {
		if (pacer->repeats < PATIENT_REPEATS + MAX_BACKOFF)
			pacer->repeats++;
		return pacer->repeats > PATIENT_REPEATS
			       ? pacer->period_ns *
					 (pacer->repeats - PATIENT_REPEATS)
			       : 0;
	}
	pacer->repeats = 0;
	position = pacer->fresh_readings++ % READINGS_BETWEEN_MEASUREMENTS;
	if (position >= MEASURED_READINGS)
		return pacer->sensor_period_ns;
	if (position == 0 || age_ns < pacer->shortest_ns)
		pacer->shortest_ns = age_ns;
	if (position == MEASURED_READINGS - 1)
		pacer->sensor_period_ns = pacer->shortest_ns;
	return 0;
}

uint64_t pacer_next(struct pacer *pacer, uint64_t cost_ns, uint64_t age_ns)
{
	uint64_t wait_ns = sensor_wait_ns(pacer, age_ns);
	uint64_t affordable_ns;

	pacer->read_cost_ns +=
		((double)cost_ns - pacer->read_cost_ns) / COST_SMOOTHING;
	affordable_ns = (uint64_t)(pacer->read_cost_ns / pacer->max_duty);
	if (wait_ns < affordable_ns)
		wait_ns = affordable_ns;
	return wait_ns > pacer->period_ns ? wait_ns : pacer->period_ns;
}
