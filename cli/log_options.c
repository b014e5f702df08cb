#include "cli/log_options.h"

#include "cli/progress.h"

struct analysis_options log_settings = { .observer = &progress_observer };

#define OPTION_COLUMN(name, role, help) \
	OPTION_TEXT(name "-column", "NAME", log_settings.power.columns[role], \
		    help)

const struct cli_option log_options[] = {
	OPTION_NUMBER("tdp", "WATTS", log_settings.power.tdp_w, 1, 10000,
		      "The GPU's TDP, which spikes are measured against."),
	OPTION_ENUM("filter", "FILTER", log_settings.power.filter, filter_names,
		    "none, pair or ema. The default is pair for power derived "
		    "from energy, and else none."),
	OPTION_TEXT("device", "ID", log_settings.power.device,
		    "Read only this GPU of a power log."),
	OPTION_COLUMN("power", ROLE_POWER,
		      "The column of power. NAME:mW gives it a unit."),
	OPTION_COLUMN("energy", ROLE_ENERGY,
		      "Derive power from this running total, as in NAME:mJ."),
	OPTION_COLUMN("time", ROLE_TIME, "The column of time, as in NAME:ms."),
	OPTION_COLUMN("busy", ROLE_BUSY,
		      "The column that is zero while a GPU is idle, or none."),
	OPTION_COLUMN("device", ROLE_DEVICE,
		      "The column that tells GPUs apart, or none."),
	OPTION_TEXT("sysinfo", "FILE", log_settings.sysinfo,
		    "rocprofiler-compute's sysinfo.csv, for raw AMD counters."),
	OPTION_END,
};

int log_read_operands(const struct invocation *call, struct analysis *analysis,
		      struct error *err)
{
	int rc = 0;

	*analysis = (struct analysis){ 0 };
	for (size_t i = 0; rc == 0 && i < call->operand_count; i++)
		rc = analysis_add_file(analysis, call->operands[i],
				       &log_settings, err);
	/* Where there is no operand, there is a pipe. */
	if (!call->operand_count)
		rc = analysis_add_file(analysis, "-", &log_settings, err);
	progress_end();
	return rc;
}
