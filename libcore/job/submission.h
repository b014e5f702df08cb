/* What a submitting command line says about its job. */
#ifndef MINOS_JOB_SUBMISSION_H
#define MINOS_JOB_SUBMISSION_H

#include "job/request.h"

/*
 * Fills the tag and the second half of REQUEST from ARGV, a whole sbatch, srun
 * or salloc command, with its script and environment. LAUNCH says which of the
 * three it is. The fingerprint stays empty if what will run cannot be seen.
 */
void submission_describe(const char *const *argv, enum launch launch,
			 const struct patterns *ignore,
			 struct request *request);

#endif
