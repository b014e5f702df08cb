/* Recognizing and reading a power log or a profiler's output. */
#ifndef MINOS_FORMATS_ANALYSIS_H
#define MINOS_FORMATS_ANALYSIS_H

#include "formats/kernels.h"
#include "formats/power_log.h"

/* All zeros is valid. */
struct analysis_options {
	struct power_options power;
	const char *sysinfo; /* as kernels_read takes it */
	const struct observer *observer;
};

/* Any number of files, pooled. Starts as zeros. */
struct analysis {
	struct power_summary power;    /* holds something if it has gpus */
	struct kernel_summary kernels; /* likewise, if it has launches */
};

/* A PATH of "-" is standard input. */
int analysis_add_file(struct analysis *analysis, const char *path,
		      const struct analysis_options *options,
		      struct error *err);

#endif
