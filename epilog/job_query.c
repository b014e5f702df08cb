/*
 * minos-job-query CONFIG JOB state|fingerprint: prints what Slurm's controller
 * knows of a job (node/controller.h). The only program that links libslurm.
 */
#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config/config.h"
#include "job/fingerprint.h"
#include "node/controller.h"
#include "util/text.h"

static enum ending ending_of(const slurm_job_info_t *job)
{
	/* Within its grace time, a preempted job may end as if by itself. */
	if (job->preempt_time)
		return ENDING_PREEMPTED;
	switch (job->job_state & JOB_STATE_BASE) {
	case JOB_COMPLETE:
		return ENDING_COMPLETED;
	case JOB_FAILED:
	case JOB_OOM:
		return ENDING_FAILED;
	case JOB_CANCELLED:
		return ENDING_CANCELLED;
	case JOB_TIMEOUT:
	case JOB_DEADLINE:
		return ENDING_TIMEOUT;
	case JOB_PREEMPTED:
		return ENDING_PREEMPTED;
	case JOB_PENDING:
		return ENDING_REQUEUED;
	case JOB_NODE_FAIL:
	case JOB_BOOT_FAIL:
		return ENDING_NODE_FAIL;
	default:
		return ENDING_UNKNOWN;
	}
}

/* The same digest as at submission, unless an argument has a space in it. */
static void take_fingerprint(const slurm_job_info_t *job, uint32_t job_id,
			     const struct patterns *ignore, char *digest)
{
	char *command = strdup(job->command ? job->command : "");
	char *script = NULL;
	size_t size;
	FILE *stream = open_memstream(&script, &size);
	bool fetched = stream &&
		       slurm_job_batch_script(stream, job_id) == SLURM_SUCCESS;
	struct fingerprint print;
	char *arguments = command;

	if (stream)
		fclose(stream);
	/* Nextflow's task is in a user's file, which root must not open. */
	if (fetched && command &&
	    !text_ends_with(strsep(&arguments, " "), ".command.run")) {
		fingerprint_begin(&print, ignore);
		fingerprint_add_script(&print, script, NULL);
		while (arguments && *arguments)
			fingerprint_add_word(&print, strsep(&arguments, " "));
		fingerprint_end(&print, digest);
	}
	free(script);
	free(command);
}

static int print_facts(const slurm_job_info_t *job, uint32_t job_id,
		       const struct patterns *ignore)
{
	struct job_facts facts = {
		.ending = ending_of(job),
		.suspended = job->suspend_time || job->pre_sus_time,
		.launch = job->batch_flag ? LAUNCH_BATCH : LAUNCH_INTERACTIVE,
		.time_limit_s = job->time_limit < UINT32_MAX / 60
					? 60 * job->time_limit
					: 0,
		.array_id = job->array_job_id,
		.array_task = job->array_job_id ? job->array_task_id : 0,
	};
	json_t *json;
	int rc;

	TEXT_CLEAN(facts.name, job->name);
	if (ignore && job->batch_flag && !job->het_job_id)
		take_fingerprint(job, job_id, ignore, facts.fingerprint);
	json = json_from_fields(job_facts_fields, &facts);
	rc = json_dumpf(json, stdout, JSON_COMPACT);
	json_decref(json);
	return rc;
}

static uint32_t id_of(const slurm_job_info_t *job)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	return job->step_id.job_id;
#else
	return job->job_id;
#endif
}

int main(int argc, char **argv)
{
	static struct config config;
	job_info_msg_t *jobs;
	struct error ignored;
	uint32_t job_id;
	int rc = -1;

	if (argc != 4 || !text_to_u32(argv[2], &job_id)) {
		fputs("usage: " JOB_QUERY_PROGRAM
		      " CONFIG JOB state|fingerprint\n",
		      stderr);
		return 2;
	}
	config_load(&config, argv[1], &ignored);
	slurm_init(NULL);
	if (slurm_load_job(&jobs, job_id, SHOW_ALL) != SLURM_SUCCESS) {
		fprintf(stderr, "%s\n", slurm_strerror(errno));
		return 1;
	}
	/* An array's own id brings all its tasks. */
	for (uint32_t i = 0; i < jobs->record_count; i++)
		if (id_of(&jobs->job_array[i]) == job_id)
			rc = print_facts(&jobs->job_array[i], job_id,
					 strcmp(argv[3], "fingerprint") == 0
						 ? &config.identity.ignore
						 : NULL);
	slurm_free_job_info_msg(jobs);
	slurm_fini();
	return rc < 0;
}
