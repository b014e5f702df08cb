#include "cli/show_array.h"
#include "cli/show_run.h"
#include "store/listings.h"

static int show(const struct invocation *call, struct store *store,
		const struct job_name *name, struct error *err)
{
	json_t *job = store_find_run(store, name, err);
	int rc;

	if (!job)
		return -1;
	if (json_is_null(job))
		rc = fail(err,
			  "job %s is not in the store; a job is recorded when "
			  "it ends",
			  call->operands[0]);
	else if (!name->is_task && json_number_at(job, "array_id") == name->id)
		rc = show_array(call, store, job, err);
	else
		rc = show_run(call, store, job, err);
	json_decref(job);
	return rc;
}

static int run(const struct invocation *call, struct error *err)
{
	struct job_name name;
	struct store *store;
	int rc;

	if (job_name_parse(call->operands[0], &name, err) < 0)
		return WRONG_USAGE;
	store = command_read_store(call, err);
	rc = store ? show(call, store, &name, err) : -1;
	store_close(store);
	return rc;
}

static const struct command command = {
	.name = "show",
	.group = GROUP_JOBS,
	.summary = "Show one job: its cap, the reason, and what happened",
	.operands = "JOB",
	.description =
		"JOB is a job's id, an array's id, or a task such as 120_3. Of "
		"a job that was requeued, the latest start is shown.",
	.example = "minos show 1234",
	.flags = COMMAND_STORE | COMMAND_JSON,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
COMMAND(command);
