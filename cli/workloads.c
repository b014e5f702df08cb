#include "cli/command.h"
#include "cli/curve.h"
#include "store/listings.h"
#include "store/names.h"

static const char *gpu;
static bool references_only;

static const struct cli_option options[] = {
	OPTION_TEXT("gpu", "MODEL", gpu, "Only this GPU model."),
	OPTION_FLAG("references", references_only, "Only references."),
	OPTION_END,
};

static const struct column columns[] = {
	{ "workload_id", "ID", STYLE_WHOLE },
	{ "workload", "WORKLOAD", STYLE_TEXT },
	{ "user", "USER", STYLE_TEXT },
	{ "gpu_model", "GPU", STYLE_TEXT },
	{ "reference", "REFERENCE", STYLE_YES_NO },
	{ "clocks", "CLOCKS", STYLE_WHOLE },
	{ "runs", "RUNS", STYLE_WHOLE },
	{ "sm_util", "SM", STYLE_PERCENT },
	{ "dram_util", "DRAM", STYLE_PERCENT },
	{ "p90", "P90/TDP", STYLE_RATIO },
	{ "basis", "BASIS", STYLE_TEXT },
	COLUMN_END,
};

static int list(const struct invocation *call, struct store *store,
		struct error *err)
{
	char model[GPU_MODEL_SIZE] = "";
	int64_t id;

	if (call->operand_count)
		return store_resolve_workload(store, call->operands[0], gpu,
					      &id, err) < 0
			       ? -1
			       : curve_print(store, id, call->format, err);
	if (gpu && store_resolve_model(store, gpu, model, err) < 0)
		return -1;
	return output_rows(
		call->format,
		store_list_workloads(store, model, references_only, err),
		columns);
}

static int run(const struct invocation *call, struct error *err)
{
	struct store *store = command_read_store(call, err);
	int rc = store ? list(call, store, err) : -1;

	store_close(store);
	return rc;
}

static const struct command command = {
	.name = "workloads",
	.group = GROUP_JOBS,
	.summary = "List workloads, or one workload's scaling curve",
	.operands = "[WORKLOAD]",
	.example = "minos workloads --references",
	.flags = COMMAND_STORE | COMMAND_JSON | COMMAND_CSV,
	.max_operands = 1,
	.options = options,
	.run = run,
};
COMMAND(command);
