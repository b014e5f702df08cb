#include "cli/command.h"
#include "cli/model_report.h"
#include "cli/progress.h"
#include "model/fit.h"
#include "util/text.h"

static struct dataset_request request = { .observer = &progress_observer };
static struct word_list excluded;
static struct word_list validating;
static struct word_list families;
static struct budget budget = { .features = 4, .counters = MODEL_MAX_TERMS };
static enum selector selector;
static const char *node_type;
static const char *output;
static bool correlations;

static const struct cli_option options[] = {
	OPTION_TEXT("target", "COL", request.target,
		    "The column of measured power."),
	OPTION_WORDS("exclude", "COL", excluded,
		     "A column that is no feature. May be repeated."),
	OPTION_TEXT("group", "COL", request.group,
		    "The column that names each row's benchmark. Without it, "
		    "each tenth of the table is one."),
	OPTION_WORDS("validate", "A,B", validating,
		     "The benchmarks to hold out; by default every fifth."),
	OPTION_NUMBER("max-features", "N", budget.features, 1, MODEL_MAX_TERMS,
		      "The most features in the model; 4 by default."),
	OPTION_NUMBER("max-counters", "N", budget.counters, 0, MODEL_MAX_TERMS,
		      "The most hardware counters among them; 0 leaves all to "
		      "jobs' profilers."),
	OPTION_ENUM("method", "M", selector, selector_names,
		    "Whose features the model takes: search (the default) or "
		    "paper."),
	OPTION_WORDS("family", "COL=F", families,
		     "Say that a column is a counter, os, utilization, sensor, "
		     "rapl or time. May be repeated."),
	OPTION_NUMBER(
		"gpu-power", "W", request.gpu_power_w, 0, 100000,
		"Idle GPUs' power to take from a target that includes it."),
	OPTION_TEXT("node-type", "NAME", node_type,
		    "The nodes that the model is for, '' for any; by default "
		    "the table's node_type."),
	OPTION_TEXT("output", "FILE", output, "Save the model."),
	OPTION_FLAG("correlations", correlations,
		    "Print the correlation matrix as CSV, not the report."),
	OPTION_END,
};

static int print_correlations(enum format format, const struct fit *fit,
			      struct error *err)
{
	static const struct column no_columns[] = { COLUMN_END };

	return output_rows(format == FORMAT_JSON ? FORMAT_JSON : FORMAT_CSV,
			   fit_correlations(fit), no_columns) < 0
		       ? fail_memory(err)
		       : 0;
}

static int conclude(enum format format, const struct fit *fit,
		    struct error *err)
{
	struct model model = { .gpu_power_w = request.gpu_power_w };
	json_t *report;

	if (fit_model(fit, &model, err) < 0)
		return -1;
	if (node_type)
		TEXT_CLEAN(model.node_type, node_type);
	if (output && model_save(&model, output, err) < 0)
		return -1;
	if (correlations)
		return print_correlations(format, fit, err);
	report = fit_report(fit, &model, err);
	if (!report)
		return -1;
	if (format == FORMAT_JSON)
		output_json(report);
	else
		model_report_print(report, &model);
	json_decref(report);
	return 0;
}

static int run(const struct invocation *call, struct error *err)
{
	struct selection selection = { 0 };
	struct dataset dataset;
	struct fit fit = { &dataset, &selection, selector };
	int rc;

	if (!request.target)
		return fail_usage(err,
				  "--target must name the column of power");
	if (validating.count && !request.group)
		return fail_usage(err, "--validate needs --group");
	request.path = call->operands[0];
	request.exclude = excluded.items;
	request.exclude_count = excluded.count;
	request.validate = validating.items;
	request.validate_count = validating.count;
	request.families = families.items;
	request.family_count = families.count;
	rc = dataset_load(&dataset, &request, err);
	progress_end();
	if (rc == 0)
		rc = selection_make(&selection, &dataset, budget, err);
	if (rc == 0)
		rc = conclude(call->format, &fit, err);
	selection_clear(&selection);
	dataset_clear(&dataset);
	return rc;
}

static const struct command command = {
	.name = "model fit",
	.group = GROUP_MODELS,
	.summary = "Fit a model of a host's power to a table",
	.operands = "TABLE",
	.description = "Chooses a few columns that explain the power, by the "
		       "method of "
		       "Dolz et al. and by a cross-validated search, and "
		       "judges both on "
		       "benchmarks that took no part in the choice.",
	.example =
		"minos model fit node.csv --target power_w --group benchmark "
		"--output node.json",
	.flags = COMMAND_JSON,
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.run = run,
};
COMMAND(command);
