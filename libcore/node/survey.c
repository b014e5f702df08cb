#include "node/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "node/caps.h"
#include "node/finish.h"
#include "util/log.h"
#include "util/text.h"

/* A directory without a record holds only a notice, which a first step takes.
 */
#define NOTICE_LIFETIME_S 86400

struct survey {
	const struct config *config;
	survey_visitor *visit;
	void *context;
	struct record record;
};

static int visit_job(const char *name, void *context, struct error *err)
{
	struct survey *survey = context;
	uint32_t job_id;
	bool loaded;

	if (!text_to_u32(name, &job_id))
		return 0;
	loaded =
		record_load(
			&survey->record,
			state_job_path(survey->config, job_id, JOB_RECORD).text,
			err) == 0;
	return survey->visit(job_id, loaded ? &survey->record : NULL,
			     survey->context, err);
}

int survey_jobs(const struct config *config, survey_visitor *visit,
		void *context, struct error *err)
{
	struct survey *survey = malloc(sizeof(*survey));
	int rc;

	if (!survey)
		return fail_memory(err);
	survey->config = config;
	survey->visit = visit;
	survey->context = context;
	rc = dir_each(state_path(config, "jobs").text, visit_job, survey, err);
	free(survey);
	return rc;
}

struct clearing {
	const struct config *config;
	struct gpu_claim *claim;
	char boot_id[BOOT_ID_SIZE];
};

static bool overlaps(const struct gpu_claim *claim, const struct record *record)
{
	for (size_t i = 0; claim && i < claim->count; i++)
		for (size_t j = 0; j < record->gpu_count; j++)
			if (gpu_id_equal(&claim->ids[i], &record->gpus[j].id))
				return true;
	return false;
}

static bool is_stale(const struct config *config, uint32_t job_id)
{
	struct stat status;

	return stat(state_job_path(config, job_id, "").text, &status) == 0 &&
	       time(NULL) - status.st_mtime > NOTICE_LIFETIME_S;
}

static int clear_job(uint32_t job_id, const struct record *record,
		     void *context, struct error *err)
{
	static const char shared[] = "another job is using the same GPU";
	const struct clearing *clearing = context;
	const struct config *config = clearing->config;
	struct gpu_claim *claim = clearing->claim;
	bool sampling = file_lock_holder(
		state_job_path(config, job_id, JOB_SAMPLER_LOCK).text);
	bool over = record ? strcmp(record->run.boot_id, clearing->boot_id) != 0
			   : !sampling && is_stale(config, job_id);

	(void)err;
	if (file_lock_holder(
		    state_job_path(config, job_id, JOB_HOOK_LOCK).text))
		return 0;
	if (!over && record && overlaps(claim, record)) {
		if (sampling &&
		    (claim->sharing ||
		     file_exists(state_job_path(config, job_id, JOB_LEASED)
					 .text))) {
			caps_release(config, job_id, shared);
			claim->sharing =
				claim->sharing ? claim->sharing : shared;
		} else {
			over = true;
		}
	}
	if (over) {
		log_info(job_id, "clearing up after it, since no epilog did");
		node_close_job(config, &(struct closing){ .job_id = job_id });
	}
	return 0;
}

void survey_clear_up(const struct config *config, struct gpu_claim *claim)
{
	struct clearing clearing = { .config = config, .claim = claim };
	struct error problem;

	state_boot_id(clearing.boot_id);
	caps_restore(config, CAPS_LEFT_BEHIND);
	if (survey_jobs(config, clear_job, &clearing, &problem) < 0)
		log_error(0, "cannot clear up: %s", problem.text);
}
