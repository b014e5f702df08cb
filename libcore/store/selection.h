/* Choosing jobs, and listing them, their workloads or their totals. */
#ifndef MINOS_STORE_SELECTION_H
#define MINOS_STORE_SELECTION_H

#include "store/cursor.h"

#define SELECTION_LIST_SIZE 1024

/* Lists are separated by commas. All zeros selects every job. */
struct selection {
	char users[SELECTION_LIST_SIZE]; /* names or uids */
	char accounts[SELECTION_LIST_SIZE];
	char partitions[SELECTION_LIST_SIZE];
	char policies[SELECTION_LIST_SIZE];
	char endings[SELECTION_LIST_SIZE];
	char jobs[SELECTION_LIST_SIZE]; /* each valid for job_name_parse */
	char names[SELECTION_LIST_SIZE];
	char workloads[SELECTION_LIST_SIZE];
	const char *model; /* in full */
	/* Jobs that ran at some time between these, in seconds since 1970. */
	double from_at;
	double until_at;
	bool missed;
};

/* "123", which is a job or a whole array, or "120_3", an array's task. */
struct job_name {
	uint32_t id;
	bool is_task;
	uint32_t task;
};

int job_name_parse(const char *text, struct job_name *name, struct error *err);

enum grouping {
	GROUPING_NONE,
	GROUPING_USER,
	GROUPING_ACCOUNT,
	GROUPING_PARTITION,
	GROUPING_POLICY,
	GROUPING_WORKLOAD,
	GROUPING_GPU_MODEL,
	GROUPING_DAY,
	GROUPING_MONTH,
};

/* Also the key of the group's column. */
extern const char *const grouping_names[];

/* These fail as cursor_open does. */

/* Oldest first; without a sort, a limit keeps the latest. */
struct cursor *store_select_jobs(struct store *store,
				 const struct selection *selection,
				 const struct arrangement *arrangement,
				 struct error *err);

/* Users, workloads and the model match even a workload that has no jobs. */
struct cursor *store_select_workloads(struct store *store,
				      const struct selection *selection,
				      bool references_only,
				      const struct arrangement *arrangement,
				      struct error *err);

/* A row for each group and basis: simulated is never added to measured. */
struct cursor *store_select_totals(struct store *store,
				   const struct selection *selection,
				   enum grouping grouping,
				   const struct arrangement *arrangement,
				   struct error *err);

#endif
