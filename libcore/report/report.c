#include "report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/axis.h"
#include "report/html.h"
#include "report/pictures.h"
#include "report/row.h"
#include "report/sections.h"
#include "store/listings.h"
#include "util/clock.h"
#include "util/text.h"

static const struct column job_tiles[] = {
	{ "cap_mhz", "Cap (MHz)", STYLE_WHOLE },
	{ "runtime_s", "Run time", STYLE_DURATION },
	{ "slowdown_pct", "Slowdown", STYLE_PERCENT },
	{ "energy_j", "GPU energy", STYLE_ENERGY },
	{ "estimated_saving_pct", "Saved (estimated)", STYLE_PERCENT },
	{ "p90", "p90 (× TDP)", STYLE_RATIO },
	COLUMN_END,
};

static const struct column job_details[] = {
	{ "user", "User", STYLE_TEXT },
	{ "started", "Started", STYLE_TEXT },
	{ "ending", "Ending", STYLE_TEXT },
	{ "disturbance", "Disturbed", STYLE_TEXT },
	{ "gpus", "GPUs", STYLE_WHOLE },
	{ "idle_gpus", "Idle GPUs", STYLE_WHOLE },
	{ "policy", "Policy", STYLE_TEXT },
	{ "method", "Method", STYLE_TEXT },
	{ "advisory", "Advisory", STYLE_YES_NO },
	{ "slowdown_bound_pct", "Slowdown bound", STYLE_PERCENT },
	{ "predicted_slowdown_pct", "Predicted slowdown", STYLE_PERCENT },
	{ "estimated_slowdown_pct", "Slowdown, as the guard estimated it",
	  STYLE_PERCENT },
	{ "missed", "Missed its bound", STYLE_YES_NO },
	{ "neighbor", "Neighbour", STYLE_TEXT },
	{ "reason", "Reason", STYLE_TEXT },
	COLUMN_END,
};

static const struct column move_columns[] = {
	{ "at_s", "After", STYLE_DURATION },
	{ "from_mhz", "From (MHz)", STYLE_WHOLE },
	{ "to_mhz", "To (MHz)", STYLE_WHOLE },
	{ "reason", "Reason", STYLE_TEXT },
	COLUMN_END,
};

static void open_page(FILE *out, const char *title)
{
	char subtitle[64];

	TEXT_FORMAT(subtitle, "Written %s UTC",
		    axis_date(clock_epoch_s()).text);
	html_open_page(out, title, subtitle);
}

static int write_models(const struct report *report, struct error *err)
{
	json_t *models = store_report_models(report->store, err);
	int rc = models ? 0 : -1;

	if (models && !json_array_size(models)) {
		html_open_section(report->out, "Workloads", NULL);
		html_absence(report->out, "No workload is known.",
			     "Curves and classes appear after minos sweep or "
			     "minos import.");
		html_close_section(report->out);
	}
	for (size_t i = 0; rc == 0 && i < json_array_size(models); i++)
		rc = section_model(
			report,
			row_text(json_array_get(models, i), "gpu_model"), err);
	json_decref(models);
	return rc;
}

int report_site(const struct report *report, const char *model,
		struct error *err)
{
	open_page(report->out, "Site report");
	if (section_jobs(report, 0, err) < 0 ||
	    (*model ? section_model(report, model, err)
		    : write_models(report, err)) < 0)
		return -1;
	html_close_page(report->out);
	return 0;
}

int report_workload(const struct report *report, int64_t workload_id,
		    struct error *err)
{
	open_page(report->out, "Workload report");
	if (section_workload(report, workload_id, 0, err) < 0 ||
	    section_jobs(report, workload_id, err) < 0)
		return -1;
	html_close_page(report->out);
	return 0;
}

/* A job is judged by the bounds that it ran under. */
static void adopt_bounds(struct goal *goal, const json_t *job)
{
	int percentile = text_find_name(percentile_names,
					row_text(job, "power_percentile"));

	if (strcmp(row_text(job, "policy"),
		   policy_names[POLICY_POWERCENTRIC]) == 0)
		goal->objective.policy = POLICY_POWERCENTRIC;
	goal->slowdown_pct = row_number(job, "slowdown_bound_pct");
	goal->power.ratio = row_number(job, "power_bound");
	if (percentile >= 0)
		goal->power.percentile = (enum percentile)percentile;
}

static int write_run(const struct report *report, const json_t *job,
		     struct error *err)
{
	int64_t run_id = row_id(job, "run_id");
	struct spike_sets sets;
	char text[GPU_MODEL_SIZE + 64];
	int rc = -1;

	if (store_report_run_spikes(report->store, run_id, &sets, err) < 0)
		goto out;
	TEXT_FORMAT(text, "On %s. Figures are %s.", row_text(job, "gpu_model"),
		    row_text(job, "basis"));
	html_open_section(report->out, row_cell(job, "name", STYLE_TEXT).text,
			  text);
	html_tiles(report->out, job, job_tiles);
	rc = section_add_power(report, job, err);
	html_details(report->out, job, job_details);
	picture_spikes(report->out, "This run", row_text(job, "basis"), &sets,
		       &report->goal.power);
	html_table(report->out, "Moves of the cap",
		   json_object_get(job, "moves"), REPORT_TABLE_ROWS,
		   move_columns);
	html_close_section(report->out);
out:
	free(sets.items);

	return rc;
}

/* JOB has the keys of its decision too. */
static int write_job(struct report report, const json_t *job, struct error *err)
{
	int64_t workload_id = row_id(job, "workload_id");
	char title[32];

	adopt_bounds(&report.goal, job);
	TEXT_FORMAT(title, "Job %s", row_text(job, "job"));
	open_page(report.out, title);
	if (write_run(&report, job, err) < 0 ||
	    (workload_id &&
	     section_workload(&report, workload_id,
			      (uint32_t)row_id(job, "chosen_mhz"), err) < 0))
		return -1;
	html_close_page(report.out);
	return 0;
}

int report_job(const struct report *report, const char *job, struct error *err)
{
	struct job_name name;
	json_t *row;
	int rc;

	if (job_name_parse(job, &name, err) < 0)
		return -1;
	row = store_find_run(report->store, &name, err);
	if (!row)
		return -1;
	if (json_is_null(row))
		rc = fail(err, "no finished job %s is in the store", job);
	else if (json_object_update_missing(
			 row, json_object_get(row, "decision")) < 0)
		rc = fail_memory(err);
	else
		rc = write_job(*report, row, err);
	json_decref(row);
	return rc;
}
