/* The output of Nsight Compute, rocprof and rocprofiler-compute. */
#ifndef MINOS_FORMATS_KERNELS_H
#define MINOS_FORMATS_KERNELS_H

#include "formats/table.h"

/* Launches, each weighted by its own duration. Starts as zeros. */
struct kernel_summary {
	uint64_t launches;
	double duration_s;
	double sm_pct_s;
	double dram_pct_s;
};

/* NAN without launches. */
double kernels_sm_pct(const struct kernel_summary *summary);
double kernels_dram_pct(const struct kernel_summary *summary);

bool kernels_recognize(const struct table *table);

/*
 * Adds the launches in TABLE to SUMMARY. SYSINFO is the path of rocprofiler-
 * compute's description of the GPU, or NULL to look for it beside the table.
 */
int kernels_read(struct table *table, const char *sysinfo,
		 struct kernel_summary *summary, struct error *err);

#endif
