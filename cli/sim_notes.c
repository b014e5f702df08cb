#include "cli/sim_notes.h"

#include <stdio.h>

void sim_notes_print(const struct sim_notes *notes)
{
	for (size_t i = 0; i < notes->count; i++) {
		const struct sim_note *note = &notes->items[i];

		fprintf(stderr, "assumed: %s (%zu record%s%s%s)\n", note->text,
			note->count, note->count == 1 ? "" : "s",
			note->first_place[0] ? ", from " : "",
			note->first_place);
	}
}
