/* What a reader assumed or passed over, for its caller to say aloud. */
#ifndef MINOS_SIM_NOTES_H
#define MINOS_SIM_NOTES_H

#include <stddef.h>

#include "util/error.h"

struct sim_note {
	char text[200];
	char first_place[200]; /* such as "jobs.csv:12", or "" */
	size_t count;
};

/* All zeros is empty. */
struct sim_notes {
	struct sim_note items[64];
	size_t count;
};

/* Counts a note. One whose text is new is dropped if there is no room. */
void sim_note(struct sim_notes *notes, const char *place, const char *format,
	      ...) PRINTF_LIKE(3);

#endif
