/*
 * Reports: each is one HTML page that needs no script and no other file. A
 * failure to write shows in OUT's error flag.
 */
#ifndef MINOS_REPORT_REPORT_H
#define MINOS_REPORT_REPORT_H

#include <stdio.h>

#include "policy/goal.h"
#include "store/store.h"
#include "util/json.h"

struct report {
	FILE *out;
	struct store *store;
	/* Gives the bounds that are drawn, and the clocks shown as chosen. */
	struct goal goal;
	double bin_width; /* for those choices; 0 for the stored one */
};

/* MODEL limits the workloads, but not the jobs, to one GPU model; or is "". */
int report_site(const struct report *report, const char *model,
		struct error *err);

/* These two show no other user's words, so the owner may be given them. */
int report_workload(const struct report *report, int64_t workload_id,
		    struct error *err);
int report_job(const struct report *report, const char *job, struct error *err);

/* RESULT is what "minos sim run --json" prints. */
int report_simulation(FILE *out, json_t *result, struct error *err);

#endif
