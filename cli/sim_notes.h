/* Saying what a reader of jobs had to assume. */
#ifndef MINOS_CLI_SIM_NOTES_H
#define MINOS_CLI_SIM_NOTES_H

#include "sim/notes.h"

/* On standard error, since standard output may be the trace. */
void sim_notes_print(const struct sim_notes *notes);

#endif
