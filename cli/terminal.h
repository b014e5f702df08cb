/* The width and colours of standard output. Text is UTF-8, already cleaned. */
#ifndef MINOS_CLI_TERMINAL_H
#define MINOS_CLI_TERMINAL_H

#include <stddef.h>

enum ink {
	INK_PLAIN,
	INK_HEADING,
	INK_ALARM,
};

/* COLUMNS if set, else the terminal's width; INT_MAX for a file or a pipe. */
int terminal_width(void);

/* Changes the ink, on a terminal that is not dumb, unless NO_COLOR is set. */
void terminal_use(enum ink ink);

/* The cells that TEXT fills. */
int terminal_measure(const char *text);

/* The bytes of TEXT that fit in WIDTH cells, and the cells they fill. */
size_t terminal_fit(const char *text, int width, int *filled);

/* Prints TEXT and a newline from column INDENT, where the cursor is. */
void terminal_wrap(const char *text, int indent);

#endif
