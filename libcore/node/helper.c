#include "node/helper.h"

#include <string.h>
#include <unistd.h>

#include "node/state.h"
#include "util/child.h"
#include "util/json.h"
#include "util/text.h"

int helper_ask(const struct config *config, const struct helper_call *call,
	       const struct field *fields, void *answer, struct error *err)
{
	struct path program =
		path_of("%s/%s", config->node.helper_dir, call->program);
	char id[16];
	const char *argv[] = { program.text, call->verb,     config->path,
			       id,	     call->argument, NULL };
	char output[8192];
	const char *start;
	json_t *json;
	int rc;

	TEXT_FORMAT(id, "%u", call->job_id);
	if (child_run(argv, output, sizeof(output),
		      state_deadline(config, call->share_of_timeout), err) < 0)
		return output[0] ? fail(err, "%s: %s", call->program,
					text_trim(output))
				 : -1;
	/* Warnings may come first. */
	start = strstr(output, "\n{");
	json = start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
	rc = json_to_fields(json, fields, answer, err) < 0
		     ? fail_wrap(err, "%s", call->program)
		     : 0;
	json_decref(json);
	return rc;
}

int helper_answer(const struct field *fields, const void *answer)
{
	json_t *json = json_from_fields(fields, answer);
	bool failed = file_write_fd(STDOUT_FILENO, "\n", 1) < 0 ||
		      json_dumpfd(json, STDOUT_FILENO, JSON_COMPACT) < 0;

	json_decref(json);
	return failed;
}
