#include <stdio.h>

#include "cli/command.h"
#include "store/listings.h"

static const struct column job_details[] = {
	{ "job_id", "Job", STYLE_WHOLE },
	{ "name", "Name", STYLE_TEXT },
	{ "user", "User", STYLE_TEXT },
	{ "workload", "Workload", STYLE_TEXT },
	{ "gpu_model", "GPU model", STYLE_TEXT },
	{ "basis", "Figures are", STYLE_TEXT },
	{ "started", "Started", STYLE_TEXT },
	{ "ending", "Ending", STYLE_TEXT },
	{ "disturbance", "Disturbed", STYLE_TEXT },
	{ "runtime_s", "Run time", STYLE_DURATION },
	{ "slowdown_pct", "Slowdown", STYLE_PERCENT },
	{ "energy_j", "GPU energy", STYLE_ENERGY },
	{ "estimated_saving_pct", "Estimated saving", STYLE_PERCENT },
	COLUMN_END,
};

static const struct column decision_details[] = {
	{ "policy", "Policy", STYLE_TEXT },
	{ "method", "Method", STYLE_TEXT },
	{ "advisory", "Advisory", STYLE_YES_NO },
	{ "chosen_mhz", "Chosen (MHz)", STYLE_WHOLE },
	{ "cap_mhz", "Cap (MHz)", STYLE_WHOLE },
	{ "neighbor", "Neighbour", STYLE_TEXT },
	{ "distance", "Distance", STYLE_RATIO },
	{ "predicted_slowdown_pct", "Predicted slowdown", STYLE_PERCENT },
	{ "reason", "Reason", STYLE_TEXT },
	COLUMN_END,
};

static const struct column segment_columns[] = {
	{ "clock_mhz", "MHZ", STYLE_WHOLE },
	{ "duration_s", "TIME", STYLE_DURATION },
	{ "power_w", "WATTS", STYLE_WHOLE },
	{ "sm_util", "SM", STYLE_PERCENT },
	{ "dram_util", "DRAM", STYLE_PERCENT },
	{ "p90", "P90/TDP", STYLE_RATIO },
	{ "peak", "PEAK/TDP", STYLE_RATIO },
	COLUMN_END,
};

static const struct column device_columns[] = {
	{ "node", "NODE", STYLE_TEXT },
	{ "address", "GPU", STYLE_TEXT },
	{ "active_s", "ACTIVE", STYLE_DURATION },
	{ "energy_j", "ENERGY", STYLE_ENERGY },
	COLUMN_END,
};

static int run(const struct invocation *call, struct error *err)
{
	struct store *store = command_read_store(call, err);
	json_t *job =
		store ? store_show_job(store, call->operands[0], err) : NULL;

	store_close(store);
	if (!job || call->format == FORMAT_JSON)
		return output_object(call->format, job, NULL);
	output_details(job, job_details);
	putchar('\n');
	output_details(json_object_get(job, "decision"), decision_details);
	putchar('\n');
	output_table(json_object_get(job, "segments"), segment_columns);
	putchar('\n');
	output_table(json_object_get(job, "devices"), device_columns);
	json_decref(job);
	return 0;
}

static const struct command command = {
	.name = "show",
	.group = GROUP_JOBS,
	.summary = "Show one job: its cap, the reason, and what happened",
	.operands = "JOB",
	.example = "minos show 1234",
	.flags = COMMAND_STORE | COMMAND_JSON,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
COMMAND(command);
