/* What a job gets: the user's request within the site's rules. */
#ifndef MINOS_JOB_TERMS_H
#define MINOS_JOB_TERMS_H

#include "job/job.h"

struct terms {
	struct goal goal;
	bool advisory; /* decide and record, but do not cap */
	bool opted_in; /* the user named the policy */
	bool trace;
};

extern const struct field terms_fields[];

/* The site's method and bounds, with its overall default policy. */
struct goal terms_site_goal(const struct policy_settings *site);

/*
 * NODES is the job's host list. Nothing else that differs between nodes is
 * used, so all the nodes of a job get the same terms.
 */
struct terms terms_resolve(const struct config *config, const struct job *job,
			   const char *nodes, const struct request *request);

#endif
