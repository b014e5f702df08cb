#include "sim/agenda.h"

#include <math.h>
#include <stdlib.h>

struct appointment {
	double at_s;
	struct alarm *alarm;
};

int agenda_open(struct agenda *agenda, size_t capacity, struct error *err)
{
	*agenda = (struct agenda){ calloc(capacity + 1, sizeof(*agenda->heap)),
				   0 };
	return agenda->heap ? 0 : fail_memory(err);
}

void agenda_close(struct agenda *agenda)
{
	free(agenda->heap);
	*agenda = (struct agenda){ 0 };
}

static void put(struct agenda *agenda, size_t slot, struct appointment entry)
{
	agenda->heap[slot] = entry;
	entry.alarm->slot = slot;
}

/* Fills the hole at SLOT, having moved it to where ENTRY belongs. */
static void sift(struct agenda *agenda, size_t slot, struct appointment entry)
{
	const struct appointment *heap = agenda->heap;

	for (; slot > 1 && entry.at_s < heap[slot / 2].at_s; slot /= 2)
		put(agenda, slot, heap[slot / 2]);
	for (size_t child; (child = 2 * slot) <= agenda->count; slot = child) {
		child += child < agenda->count &&
			 heap[child + 1].at_s < heap[child].at_s;
		if (heap[child].at_s >= entry.at_s)
			break;
		put(agenda, slot, heap[child]);
	}
	put(agenda, slot, entry);
}

void agenda_set(struct agenda *agenda, struct alarm *alarm, double at_s)
{
	size_t slot = alarm->slot;

	if (isfinite(at_s)) {
		sift(agenda, slot ? slot : ++agenda->count,
		     (struct appointment){ at_s, alarm });
	} else if (slot) {
		struct appointment last = agenda->heap[agenda->count--];

		alarm->slot = 0;
		if (slot <= agenda->count)
			sift(agenda, slot, last);
	}
}

struct alarm *agenda_first(const struct agenda *agenda, double *at_s)
{
	*at_s = agenda->count ? agenda->heap[1].at_s : INFINITY;
	return agenda->count ? agenda->heap[1].alarm : NULL;
}
