/* Asking a helper program a question about a job. */
#ifndef MINOS_NODE_HELPER_H
#define MINOS_NODE_HELPER_H

#include "config/settings.h"

#define PROLOG_PROGRAM "minos-prolog"
#define JOB_QUERY_PROGRAM "minos-job-query"

struct helper_call {
	const char *program;
	const char *verb;
	uint32_t job_id;
	const char *argument; /* or NULL */
	double share_of_timeout;
};

/*
 * Runs PROGRAM VERB CONFIG JOB [ARGUMENT], and reads the JSON object that it
 * prints into the FIELDS of ANSWER.
 */
int helper_ask(const struct config *config, const struct helper_call *call,
	       const struct field *fields, void *answer, struct error *err);

/* The helper's side. Returns its exit status. */
int helper_answer(const struct field *fields, const void *answer);

#endif
