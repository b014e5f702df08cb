#include "store/import.h"

#include "cli/command.h"

static struct import import;

static const struct cli_option options[] = {
	OPTION_TEXT("gpu", "MODEL", import.model,
		    "The GPU model that the table was measured on."),
	OPTION_NUMBER("tdp", "WATTS", import.tdp_w, 1, 10000, "Its TDP."),
	OPTION_ENUM("source", "SOURCE", import.source, util_source_names,
		    "Where its utilization came from: activity (the default) "
		    "or kernel."),
	OPTION_END,
};

static const struct column details[] = {
	{ "gpu_model", "GPU model", STYLE_TEXT },
	{ "workloads", "Workloads", STYLE_WHOLE },
	{ "references", "References", STYLE_WHOLE },
	{ "points", "Points", STYLE_WHOLE },
	COLUMN_END,
};

static int run(const struct invocation *call, struct error *err)
{
	struct store *store = NULL;
	struct sweep_table table;
	json_t *result;
	int rc = -1;

	if (!import.model || import.tdp_w == 0)
		return fail_usage(err, "--gpu and --tdp are needed");
	if (sweep_table_read(call->operands[0], &table, err) == 0 &&
	    sweep_table_measure(&table, import.tdp_w, err) == 0 &&
	    (store = store_open(call->store_path, STORE_WRITE, err)))
		rc = store_import(store, &table, &import, err);
	store_close(store);
	sweep_table_clear(&table);
	if (rc < 0)
		return -1;
	result = json_pack("{s:s, s:I, s:I, s:I}", "gpu_model",
			   import.stored_model, "workloads",
			   (json_int_t)import.workloads, "references",
			   (json_int_t)import.references, "points",
			   (json_int_t)import.points);
	return result ? output_object(call->format, result, details)
		      : fail_memory(err);
}

static const struct command command = {
	.name = "import",
	.group = GROUP_REFERENCES,
	.summary = "Load a sweep table as references",
	.operands = "TABLE",
	.example = "minos import a100.csv --gpu A100 --tdp 500",
	.flags = COMMAND_STORE | COMMAND_JSON,
	.min_operands = 1,
	.max_operands = 1,
	.options = options,
	.run = run,
};
COMMAND(command);
