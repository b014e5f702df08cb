/*
 * What probes have shown of a program's phases, which are told apart by their
 * memory activity. A phase's run time grows by its "share" times the clock's
 * "stretch", which is top / clock - 1. Private to guard/.
 */
#ifndef MINOS_GUARD_PHASES_H
#define MINOS_GUARD_PHASES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PHASES_MAX 8
/* Under this, in percent, memory activity is noise and says nothing of speed.
 */
#define PHASE_WEAK_RATE 3.0
#define PHASE_MIN_PROBES 4

struct phase {
	double top_rate; /* memory activity at the top clock */
	uint32_t cap_mhz;
	bool measured;
	double share; /* the best estimate, which outlives the probes below */
	/* A curve can turn sharply; these two bracket the turn. 0 if unknown.
	 */
	uint32_t fine_mhz;
	uint32_t too_low_mhz;
	/* Of the probes at the present cap, fading. */
	double probes;
	double sum;
	double sum_of_squares;
	double interval_s; /* between probes, once there are enough */
	double delay_s;	   /* more, after probes that failed */
	double capped_s;   /* time spent in it, not yet booked */
	double stretch_s;  /* the same, weighted by stretch */
};

/* All zeros is a start. Item 0 stands for every phase too weak to measure. */
struct phases {
	struct phase items[PHASES_MAX];
	size_t count;
	size_t current;
	size_t candidate; /* seen lately in place of the current one */
	double candidate_s;
	double booked_loss_s;
};

/* The phase that shows RATE under STRETCH. A new one gets a cap_mhz of 0. */
size_t phases_recognize(struct phases *phases, double rate, double stretch);

/*
 * Adds a probe: the rates before, during and after a moment at the top clock.
 * Returns false if they cannot all be of one steady phase.
 */
bool phase_add_probe(struct phase *phase, double before, double uncapped,
		     double after, double stretch);

void phase_add_time(struct phase *phase, double duration_s, double stretch);

/* Twice the standard error of the share; infinite with too few probes. */
double phase_doubt(const struct phase *phase);

/* Books the time lost so far, and starts afresh at another cap. */
void phase_set_cap(struct phases *phases, struct phase *phase,
		   uint32_t cap_mhz);

/* The time lost to caps, taking the worst for what could not be measured. */
double phases_loss_s(const struct phases *phases);

#endif
