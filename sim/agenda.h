/* What happens next in virtual time: a binary heap of alarms that can move. */
#ifndef MINOS_SIM_AGENDA_H
#define MINOS_SIM_AGENDA_H

#include <stddef.h>

#include "util/error.h"

/* Lives in what it wakes. All zeros is an alarm that is not set. */
struct alarm {
	size_t slot; /* in the heap, from 1 */
};

struct agenda {
	struct appointment *heap;
	size_t count;
};

/* No more than CAPACITY alarms may be set at once. */
int agenda_open(struct agenda *agenda, size_t capacity, struct error *err);
void agenda_close(struct agenda *agenda);

/* Sets or moves ALARM; an infinite AT_S takes it off the agenda. */
void agenda_set(struct agenda *agenda, struct alarm *alarm, double at_s);

/* The earliest alarm, which stays set; or NULL, at an infinite time. */
struct alarm *agenda_first(const struct agenda *agenda, double *at_s);

#endif
