/*
 * Telling Slurm's own options from the rest of a command line. A plugin inside
 * sbatch or srun is shown neither the script nor the parsed options.
 */
#ifndef MINOS_JOB_SLURM_OPTIONS_H
#define MINOS_JOB_SLURM_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct slurm_option {
	/* The long name. "" for a short option that Minos has no use for. */
	char name[32];
	const char *value; /* "" for none */
	bool foreign;	   /* not Slurm's or ours: another plugin's */
};

/*
 * If **CURSOR, in a NULL-terminated list, is an option of sbatch (BATCH) or of
 * srun and salloc, fills OPTION, moves past it and its value, and returns true.
 * A foreign option takes a value only after "=".
 */
bool slurm_option_next(const char *const **cursor, bool batch,
		       struct slurm_option *option);

/* A --time value such as "90", "1:30:00" or "2-12"; 0 if unlimited or wrong. */
uint32_t slurm_time_s(const char *text);

/* How many tasks of an --array value such as "0-99:2%10" can run at once. */
uint32_t slurm_array_size(const char *text);

#endif
