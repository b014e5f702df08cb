#include "node/controller.h"

#include <string.h>

#include "node/state.h"
#include "util/child.h"
#include "util/text.h"

#define SHARE_OF_TIMEOUT 0.25

const struct field job_facts_fields[] = {
	FIELD_ENUM(struct job_facts, ending, ending_names),
	FIELD(struct job_facts, suspended),
	FIELD_ENUM(struct job_facts, launch, launch_names),
	FIELD(struct job_facts, time_limit_s),
	FIELD(struct job_facts, array_id),
	FIELD(struct job_facts, array_task),
	FIELD(struct job_facts, name),
	FIELD(struct job_facts, fingerprint),
	FIELD_END,
};

int controller_ask(const struct config *config, uint32_t job_id,
		   bool fingerprint, struct job_facts *facts, struct error *err)
{
	struct path program =
		path_of("%s/" JOB_QUERY_PROGRAM, config->node.helper_dir);
	char id[16];
	const char *argv[] = { program.text, config->path, id,
			       fingerprint ? "fingerprint" : "state", NULL };
	char output[4096];
	const char *answer;
	json_t *json;
	int rc;

	*facts = (struct job_facts){ 0 };
	TEXT_FORMAT(id, "%u", job_id);
	if (child_run(argv, output, sizeof(output),
		      state_deadline(config, SHARE_OF_TIMEOUT), err) < 0) {
		if (output[0])
			error_set(err, "%s", text_trim(output));
		return fail_wrap(err, "cannot ask the controller");
	}
	/* libslurm may print warnings first. */
	answer = strstr(output, "{\"");
	json = answer ? json_loads(answer, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
	rc = json_to_fields(json, job_facts_fields, facts, err) < 0
		     ? fail_wrap(err, JOB_QUERY_PROGRAM)
		     : 0;
	json_decref(json);
	return rc;
}
