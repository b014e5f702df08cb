#include <math.h>

#include "report/html.h"
#include "report/pictures.h"
#include "report/report.h"
#include "report/row.h"
#include "report/sections.h"
#include "util/text.h"

#define SAVING_SPANS 300

static const struct column policy_tiles[] = {
	{ "jobs", "Jobs", STYLE_WHOLE },
	{ "capped_jobs", "Capped", STYLE_WHOLE },
	{ "energy_j", "Jobs' energy", STYLE_ENERGY },
	{ "gpu_saving_pct", "GPU energy saved", STYLE_PERCENT },
	{ "within_bound_pct", "Within the bound", STYLE_PERCENT },
	{ "makespan_s", "Makespan", STYLE_DURATION },
	COLUMN_END,
};

static const struct column policy_columns[] = {
	{ "policy", "Policy", STYLE_TEXT },
	{ "time", "Time", STYLE_TEXT },
	{ "energy_j", "Jobs' energy", STYLE_ENERGY },
	{ "gpu_saving_pct", "GPUs saved", STYLE_PERCENT },
	{ "node_saving_pct", "Nodes saved", STYLE_PERCENT },
	{ "within_bound_pct", "Within bound", STYLE_PERCENT },
	{ "mean_slowdown_pct", "Mean slowdown", STYLE_PERCENT },
	{ "max_slowdown_pct", "Worst", STYLE_PERCENT },
	{ "peak_power_w", "Peak (W)", STYLE_WHOLE },
	{ "mean_wait_s", "Mean wait", STYLE_DURATION },
	{ "makespan_s", "Makespan", STYLE_DURATION },
	COLUMN_END,
};

static const struct column class_columns[] = {
	{ "class", "Class", STYLE_TEXT },
	{ "intent", "Intent", STYLE_TEXT },
	{ "completed", "Completed", STYLE_WHOLE },
	{ "mean_slowdown_pct", "Mean slowdown", STYLE_PERCENT },
	COLUMN_END,
};

/* Runs come in the order of submission, and save as they end. */
static json_t *sum_savings(const json_t *runs, double makespan_s)
{
	double sums_j[SAVING_SPANS] = { 0 };
	json_t *rows = json_array();
	const json_t *run;
	size_t i;
	int rc = 0;

	json_array_foreach (runs, i, run) {
		double span =
			SAVING_SPANS * row_number(run, "end_s") / makespan_s;
		double saving_j = row_number(run, "gpu_saving_j");

		if (span >= 0 && !isnan(saving_j))
			sums_j[(size_t)fmin(span, SAVING_SPANS - 1)] +=
				saving_j;
	}
	for (i = 0; i < SAVING_SPANS; i++)
		if (sums_j[i] != 0)
			rc |= json_array_append_new(
				rows,
				json_pack("{s:o, s:o}", "at_s",
					  json_real_or_null(makespan_s /
							    SAVING_SPANS *
							    (double)(i + 1)),
					  "saving_j",
					  json_real_or_null(sums_j[i])));
	if (rc == 0)
		return rows;
	json_decref(rows);
	return NULL;
}

static int add_runs(FILE *out, const json_t *policy, struct error *err)
{
	const json_t *runs = json_object_get(policy, "runs");
	json_t *savings = sum_savings(runs, row_number(policy, "makespan_s"));
	double bound_pct = row_number(policy, "slowdown_bound_pct");

	if (!savings)
		return fail_memory(err);
	if (!runs) {
		html_absence(out, "Savings over time and predictions",
			     "need minos sim run --runs.");
	} else if (json_array_size(savings)) {
		picture_savings(out, "simulated", savings, false);
		picture_predictions(out, "Capped jobs; simulated", runs,
				    bound_pct);
	}
	json_decref(savings);
	return 0;
}

static int write_policy(FILE *out, const json_t *policy, struct error *err)
{
	char heading[96];

	TEXT_FORMAT(heading, "Policy %s (simulated)",
		    row_text(policy, "policy"));
	html_open_section(out, heading, NULL);
	html_tiles(out, policy, policy_tiles);
	if (add_runs(out, policy, err) < 0)
		return -1;
	html_table(out, "Classes of job", json_object_get(policy, "classes"),
		   REPORT_TABLE_ROWS, class_columns);
	html_close_section(out);
	return 0;
}

static int write_policies(FILE *out, const json_t *result,
			  const json_t *policies, struct error *err)
{
	char subtitle[256];

	TEXT_FORMAT(subtitle,
		    "%s nodes of %s, seed %s. Every figure is simulated.",
		    row_cell(result, "nodes", STYLE_WHOLE).text,
		    row_cell(result, "hardware", STYLE_TEXT).text,
		    row_cell(result, "seed", STYLE_WHOLE).text);
	html_open_page(out, "Simulation report", subtitle);
	html_open_section(out, "The cluster", NULL);
	picture_cluster_power(out, policies);
	html_table(out, "Policies", policies, REPORT_TABLE_ROWS,
		   policy_columns);
	html_close_section(out);
	for (size_t i = 0; i < json_array_size(policies); i++)
		if (write_policy(out, json_array_get(policies, i), err) < 0)
			return -1;
	html_close_page(out);
	return 0;
}

int report_simulation(FILE *out, json_t *result, struct error *err)
{
	json_t *policies = json_object_get(result, "policies");
	int rc;

	if (isnan(row_number(result, "makespan_s") +
		  row_number(result, "energy_j")))
		return fail(err,
			    "it lacks makespan_s or energy_j, so it is not "
			    "what 'minos sim run --json' prints");
	policies = json_array_size(policies) ? json_incref(policies)
					     : json_pack("[O]", result);
	if (!policies)
		return fail_memory(err);
	rc = write_policies(out, result, policies, err);
	json_decref(policies);
	return rc;
}
