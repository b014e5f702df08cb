/* Keeping the user informed while files are read. */
#ifndef MINOS_CLI_PROGRESS_H
#define MINOS_CLI_PROGRESS_H

#include "formats/input.h"

/*
 * Prints notices on standard error. If that is a terminal, a read that takes
 * long also shows how far it is, on a line that progress_end erases.
 */
extern const struct observer progress_observer;

void progress_end(void);

#endif
