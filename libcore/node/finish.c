#include "node/finish.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "node/caps.h"
#include "node/controller.h"
#include "node/join.h"
#include "node/outbox.h"
#include "node/progress.h"
#include "util/child.h"
#include "util/log.h"
#include "util/text.h"

/* With a restore's half, these come to less than three timeouts. */
#define LOCK_SHARE_OF_TIMEOUT 0.25
#define STOP_SHARE_OF_TIMEOUT 0.5
#define CONCLUDE_SHARE_OF_TIMEOUT 0.5
#define DELIVER_SHARE_OF_TIMEOUT 1.0

/* The lock names the sampler's process, so a reused pid cannot be hit. */
static void stop_sampler(const struct config *config, uint32_t job_id)
{
	struct path path = state_job_path(config, job_id, JOB_SAMPLER_LOCK);
	pid_t sampler = file_lock_holder(path.text);
	struct error problem;
	int lock;

	if (sampler <= 0)
		return;
	kill(sampler, SIGTERM);
	lock = file_lock(path.text,
			 state_deadline(config, STOP_SHARE_OF_TIMEOUT),
			 &problem);
	if (lock < 0 && file_lock_holder(path.text) == sampler) {
		log_error(job_id,
			  "the sampler did not stop in time, and was killed");
		kill(sampler, SIGKILL);
	}
	file_close(&lock);
}

/*
 * An exit status of 0 proves little: a script that traps SIGTERM gives it after
 * a cancellation, a time limit or a preemption too.
 */
static void confirm_ending(const struct config *config, struct record *record)
{
	struct run *run = &record->run;
	struct job_facts facts;
	struct error problem;

	if (controller_ask(config, record->job.id, false, &facts, &problem) <
	    0) {
		log_error(record->job.id, "its run time is not learnt: %s",
			  problem.text);
		if (run->ending == ENDING_COMPLETED)
			run->ending = ENDING_UNKNOWN;
		return;
	}
	if (facts.ending != ENDING_COMPLETED || run->ending == ENDING_UNKNOWN)
		run->ending = facts.ending;
	run->suspended = facts.suspended;
	record->job.time_limit_s = facts.time_limit_s;
	record->job.array_id = facts.array_id;
	record->job.array_task = facts.array_task;
	TEXT_COPY(record->job.name, facts.name);
}

static void end_record(const struct config *config,
		       const struct closing *closing, struct record *record)
{
	struct run *run = &record->run;
	char boot_id[BOOT_ID_SIZE];

	state_boot_id(boot_id);
	if (strcmp(boot_id, run->boot_id) != 0)
		run->ending = ENDING_NODE_FAIL;
	if (!run->sampled)
		record_disturb(record,
			       "the sampler did not see the run to its end");
	run->learnable =
		record_duration_s(record) >= config->policy.min_runtime_s;
	if (closing->in_epilog && record->job.lead && run->learnable &&
	    config->node.ask_controller)
		confirm_ending(config, record);
	if (closing->a_step_failed &&
	    (run->ending == ENDING_COMPLETED || run->ending == ENDING_UNKNOWN))
		run->ending = ENDING_FAILED;
	/* It includes the time that a person spent thinking. */
	if (record->job.launch == LAUNCH_INTERACTIVE)
		run->runtime_s = NAN;
}

struct conclusion {
	const struct config *config;
	const struct closing *closing;
};

static int conclude(void *data, struct error *err)
{
	const struct conclusion *conclusion = data;
	const struct config *config = conclusion->config;
	uint32_t job_id = conclusion->closing->job_id;
	struct record *record = malloc(sizeof(*record));
	bool loaded;
	int rc = 0;

	if (!record)
		return fail_memory(err);
	loaded = record_load(record,
			     state_job_path(config, job_id, JOB_RECORD).text,
			     err) == 0;
	if (loaded) {
		end_record(config, conclusion->closing, record);
		rc = outbox_put(config, record, err);
	} else if (errno != ENOENT) {
		log_error(job_id, "its record is lost: %s", err->text);
	}
	unlink(progress_path(config, job_id).text);
	if (rc == 0)
		rc = dir_remove(state_job_path(config, job_id, "").text, err);
	if (loaded && join_is_needed(record))
		join_leave(config, &record->job);
	free(record);
	return rc;
}

void node_close_job(const struct config *config, const struct closing *closing)
{
	struct conclusion conclusion = { config, closing };
	uint32_t job_id = closing->job_id;
	struct error problem;
	int lock = file_lock(state_job_path(config, job_id, JOB_HOOK_LOCK).text,
			     state_deadline(config, LOCK_SHARE_OF_TIMEOUT),
			     &problem);
	bool present = lock >= 0 || errno != ENOENT;

	stop_sampler(config, job_id);
	caps_restore(config, job_id);
	if (present &&
	    child_call(conclude, &conclusion, 0,
		       state_deadline(config, CONCLUDE_SHARE_OF_TIMEOUT),
		       &problem) < 0)
		log_error(job_id,
			  "its record waits for the next job on its GPUs: %s",
			  problem.text);
	file_close(&lock);
}

static int deliver(void *config, struct error *err)
{
	return outbox_deliver(config, err);
}

void node_finish(const struct config *config, const struct closing *closing)
{
	struct error problem;

	node_close_job(config, closing);
	if (child_call(deliver, (void *)config, 0,
		       state_deadline(config, DELIVER_SHARE_OF_TIMEOUT),
		       &problem) < 0)
		log_error(closing->job_id, "records wait in %s: %s",
			  state_outbox(config).text, problem.text);
}

void node_abandon(const struct config *config, uint32_t job_id,
		  const char *cause)
{
	log_error(job_id, "runs uncapped: %s", cause);
	caps_release(config, job_id, cause);
	stop_sampler(config, job_id);
	if (file_exists(state_job_path(config, job_id, JOB_NOTICE).text))
		state_set_notice(config, job_id, "uncapped: %s", cause);
}
