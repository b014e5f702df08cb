/* The parts that reports are made of. Private to report/. */
#ifndef MINOS_REPORT_SECTIONS_H
#define MINOS_REPORT_SECTIONS_H

#include "report/report.h"

/* A table shows no more rows than this. */
#define REPORT_TABLE_ROWS 200

/*
 * Totals, pictures and a table of a workload's jobs, or of all for 0. Measured
 * and simulated runs each get a section.
 */
int section_jobs(const struct report *report, int64_t workload_id,
		 struct error *err);

/* The picture of power over time for JOB, a row of the view jobs, or NULL. */
int section_add_power(const struct report *report, const json_t *job,
		      struct error *err);

/* All the workloads of a GPU model. */
int section_model(const struct report *report, const char *model,
		  struct error *err);

/*
 * One workload among the references. Its curves mark CLOCK_MHZ, or for 0 the
 * clock that it would get now.
 */
int section_workload(const struct report *report, int64_t workload_id,
		     uint32_t clock_mhz, struct error *err);

#endif
