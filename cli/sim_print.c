#include "cli/sim_print.h"

#include <stdio.h>

#include "cli/output.h"

static const struct column setting[] = {
	{ "basis", "Basis", STYLE_TEXT },
	{ "hardware", "Hardware", STYLE_TEXT },
	{ "nodes", "Nodes", STYLE_WHOLE },
	{ "jobs", "Jobs completed", STYLE_WHOLE },
	{ "gpu_jobs", "Jobs with GPUs", STYLE_WHOLE },
	{ "rejected_jobs", "Jobs too large", STYLE_WHOLE },
	{ "references", "References", STYLE_WHOLE },
	COLUMN_END,
};

static const struct column energy[] = {
	{ "policy", "POLICY", STYLE_TEXT },
	{ "time", "TIME", STYLE_TEXT },
	{ "energy_j", "ENERGY", STYLE_ENERGY },
	{ "gpu_saving_pct", "GPU SAVING", STYLE_PERCENT },
	{ "node_saving_pct", "NODE SAVING", STYLE_PERCENT },
	{ "peak_power_w", "PEAK W", STYLE_WHOLE },
	{ "p99_power_w", "P99 W", STYLE_WHOLE },
	COLUMN_END,
};

static const struct column delays[] = {
	{ "policy", "POLICY", STYLE_TEXT },
	{ "capped_jobs", "CAPPED", STYLE_WHOLE },
	{ "within_bound_pct", "IN BOUND", STYLE_PERCENT },
	{ "mean_slowdown_pct", "SLOWDOWN", STYLE_PERCENT },
	{ "max_slowdown_pct", "WORST", STYLE_PERCENT },
	{ "mean_wait_s", "WAIT", STYLE_DURATION },
	{ "makespan_s", "MAKESPAN", STYLE_DURATION },
	COLUMN_END,
};

static const struct column classes[] = {
	{ "class", "CLASS", STYLE_TEXT },
	{ "intent", "INTENT", STYLE_TEXT },
	{ "completed", "COMPLETED", STYLE_WHOLE },
	{ "mean_slowdown_pct", "SLOWDOWN", STYLE_PERCENT },
	COLUMN_END,
};

static const struct column runs[] = {
	{ "job_id", "JOB", STYLE_TEXT },
	{ "user", "USER", STYLE_TEXT },
	{ "name", "NAME", STYLE_TEXT },
	{ "gpus", "GPUS", STYLE_WHOLE },
	{ "start_s", "START", STYLE_DURATION },
	{ "end_s", "END", STYLE_DURATION },
	{ "cap_mhz", "CAP", STYLE_WHOLE },
	{ "cap_moves", "MOVES", STYLE_WHOLE },
	{ "slowdown_pct", "SLOWDOWN", STYLE_PERCENT },
	{ "gpu_energy_j", "GPU ENERGY", STYLE_ENERGY },
	COLUMN_END,
};

static void print_table(const json_t *rows, const struct column *columns)
{
	if (!json_array_size(rows))
		return;
	putchar('\n');
	output_table(rows, columns);
}

void sim_print(const json_t *result, const json_t *summaries)
{
	output_details(result, setting);
	print_table(summaries, energy);
	print_table(summaries, delays);
	printf("\nUnder %s:\n",
	       cell_format(json_object_get(result, "policy"), STYLE_TEXT).text);
	print_table(json_object_get(result, "classes"), classes);
	print_table(json_object_get(result, "runs"), runs);
}
