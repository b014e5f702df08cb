/* The lines that begin and end a job's output. */
#ifndef MINOS_JOB_SUMMARY_H
#define MINOS_JOB_SUMMARY_H

#include "job/record.h"

/* The cap and why, or why there is none. */
void summary_announce(const struct record *record, char *line, size_t size);

/* What the run used, as far as its first node knows as it ends. */
void summary_describe(const struct record *record, char *line, size_t size);

#endif
