#include "cli/command.h"
#include "store/listings.h"

static uint32_t limit;

static const struct cli_option options[] = {
	OPTION_NUMBER("limit", "N", limit, 1, UINT32_MAX,
		      "List only the latest N."),
	OPTION_END,
};

static const struct column columns[] = {
	{ "job_id", "JOB", STYLE_WHOLE },
	{ "user", "USER", STYLE_TEXT },
	{ "workload", "WORKLOAD", STYLE_TEXT },
	{ "policy", "POLICY", STYLE_TEXT },
	{ "cap_mhz", "CAP", STYLE_WHOLE },
	{ "runtime_s", "TIME", STYLE_DURATION },
	{ "slowdown_pct", "SLOWER", STYLE_PERCENT },
	{ "energy_j", "ENERGY", STYLE_ENERGY },
	{ "estimated_saving_pct", "EST.SAVING", STYLE_PERCENT },
	{ "ending", "ENDING", STYLE_TEXT },
	{ "basis", "BASIS", STYLE_TEXT },
	COLUMN_END,
};

static int run(const struct invocation *call, struct error *err)
{
	struct store *store = command_read_store(call, err);
	int rc =
		store ? output_rows(call->format,
				    store_list_jobs(store, limit, err), columns)
		      : -1;

	store_close(store);
	return rc;
}

static const struct command command = {
	.name = "jobs",
	.group = GROUP_JOBS,
	.summary = "List recorded jobs",
	.example = "minos jobs --limit 20",
	.flags = COMMAND_STORE | COMMAND_JSON | COMMAND_CSV,
	.options = options,
	.run = run,
};
COMMAND(command);
