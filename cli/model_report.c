#include "cli/model_report.h"

#include <stdio.h>

#include "cli/output.h"
#include "util/text.h"

#define MAX_LISTED 4

static const struct column group_columns[] = {
	{ "representative", "Representative", STYLE_TEXT },
	{ "correlation", "With power", STYLE_RATIO },
	{ "threshold", "Threshold", STYLE_RATIO },
	{ "members", "Other members", STYLE_TEXT },
	COLUMN_END,
};

static const struct column model_columns[] = {
	{ "name", "Model", STYLE_TEXT },
	{ "q1", "Q1", STYLE_RATIO },
	{ "mean", "Mean", STYLE_RATIO },
	{ "q3", "Q3", STYLE_RATIO },
	{ "max", "Max", STYLE_RATIO },
	{ "rmse", "RMSE", STYLE_RATIO },
	{ "r2", "R2", STYLE_RATIO },
	{ "features", "Features", STYLE_TEXT },
	COLUMN_END,
};

static const struct column left_out_columns[] = {
	{ "name", "Benchmark", STYLE_TEXT },
	{ "set", "Set", STYLE_TEXT },
	{ "rows", "Rows", STYLE_WHOLE },
	{ "measured_w", "Measured", STYLE_RATIO },
	{ "estimated_w", "Estimated", STYLE_RATIO },
	{ "mean", "Mean error", STYLE_RATIO },
	{ "max", "Max error", STYLE_RATIO },
	COLUMN_END,
};

static const struct column omitted_columns[] = {
	{ "column", "Column", STYLE_TEXT },
	{ "reason", "Reason", STYLE_TEXT },
	{ "repeats", "With", STYLE_TEXT },
	COLUMN_END,
};

static struct cell join(const json_t *names, size_t most)
{
	size_t count = json_array_size(names);
	struct cell cell = { "" };

	for (size_t i = 0; i < count && i < most; i++)
		TEXT_APPEND(cell.text, "%s%s", i ? ", " : "",
			    json_string_value(json_array_get(names, i)));
	if (count > most)
		TEXT_APPEND(cell.text, " and %zu more", count - most);
	return cell;
}

/* Copies ROWS to TABLE, with the list under KEY as text. */
static void add_rows(json_t *table, const json_t *rows, const char *key)
{
	json_t *row;
	size_t i;

	json_array_foreach (rows, i, row) {
		struct cell list = join(json_object_get(row, key), MAX_LISTED);
		json_t *copy = json_copy(row);

		if (json_is_false(json_object_get(row, "shortlisted"))) {
			json_decref(copy);
			continue;
		}
		json_object_set_new(copy, key, json_text_or_null(list.text));
		json_array_append_new(table, copy);
	}
}

static long long whole(const json_t *report, const char *key)
{
	return json_integer_value(json_object_get(report, key));
}

static void print_model(const json_t *report, const struct model *model)
{
	printf("Model of %s, by method %s\n", model->target,
	       json_string_value(json_object_get(report, "method")));
	printf("Node type: %s\n\n%14.6g\n",
	       model->node_type[0] ? model->node_type : "any",
	       model->intercept_w);
	for (size_t i = 0; i < model->term_count; i++)
		printf("%+14.6g  x  %s\n", model->terms[i].coefficient,
		       model->terms[i].feature);
	printf("\nFitted to %lld rows and judged on %lld others.\n",
	       whole(report, "training_rows"),
	       whole(report, "validation_rows"));
	if (whole(report, "rows_without_power"))
		printf("Rows dropped for want of a power: %lld.\n",
		       whole(report, "rows_without_power"));
}

static void print_groups(const json_t *groups)
{
	json_t *table = json_array();

	add_rows(table, groups, "members");
	printf("\nThe %zu of %zu groups best correlated with power\n\n",
	       json_array_size(table), json_array_size(groups));
	output_table(table, group_columns);
	json_decref(table);
}

static void print_errors(const json_t *report)
{
	const json_t *absent = json_object_get(report, "absent_baselines");
	json_t *table = json_array();

	add_rows(table, json_object_get(report, "selections"), "features");
	add_rows(table, json_object_get(report, "baselines"), "features");
	puts("\nAbsolute errors on the validation rows (W)\n");
	output_table(table, model_columns);
	json_decref(table);
	if (json_array_size(absent))
		printf("\nNo columns for these baselines: %s.\n",
		       join(absent, SIZE_MAX).text);
}

void model_report_print(const json_t *report, const struct model *model)
{
	const json_t *omitted = json_object_get(report, "omitted");

	print_model(report, model);
	print_errors(report);
	puts("\nEach benchmark under a fit that left it out (W)\n");
	output_table(json_object_get(report, "left_out"), left_out_columns);
	print_groups(json_object_get(report, "groups"));
	if (!json_array_size(omitted))
		return;
	puts("\nColumns left out\n");
	output_table(omitted, omitted_columns);
}
