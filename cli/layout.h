/* Tables that fit the terminal. */
#ifndef MINOS_CLI_LAYOUT_H
#define MINOS_CLI_LAYOUT_H

#include "cli/output.h"

#define LAYOUT_MAX_COLUMNS 64

struct slot {
	const struct column *column;
	int width;
	enum {
		SLOT_SHOWN,
		SLOT_UNIFORM, /* the same in every row, so said once below */
		SLOT_HIDDEN,
	} state;
};

struct layout {
	struct slot slots[LAYOUT_MAX_COLUMNS];
	size_t count;
	int gap;
	int limit; /* the terminal's width */
};

/*
 * Sizes COLUMNS for ROWS, which are all the table's rows if COMPLETE. To fit
 * the terminal it says once what every row has in common, then closes the gaps,
 * then cuts text, and last hides columns. It never cuts a number, or hides the
 * first column or the basis.
 */
void layout_plan(struct layout *layout, const struct column *columns,
		 const json_t *rows, bool complete);

void layout_print_heading(const struct layout *layout);
void layout_print_row(const struct layout *layout, const json_t *row);

/* Says what the rows left out. ROW is any of them, or NULL. */
void layout_print_footer(const struct layout *layout, const json_t *row);

#endif
