#include "cli/totals.h"

#include <stdio.h>

#include "cli/output.h"

static const struct column details[] = {
	{ "basis", "Figures are", STYLE_TEXT },
	{ "jobs", "Jobs", STYLE_WHOLE },
	{ "capped_jobs", "  capped", STYLE_WHOLE },
	{ "estimated_jobs", "  with an estimate of saving", STYLE_WHOLE },
	{ "checked_jobs", "  checked against a bound", STYLE_WHOLE },
	{ "missed_jobs", "  over their bound", STYLE_WHOLE },
	{ "advisory_jobs", "  in advisory mode", STYLE_WHOLE },
	{ "gpu_hours", "GPU hours", STYLE_TENTHS },
	{ "idle_gpu_hours", "  on GPUs that stayed idle", STYLE_TENTHS },
	{ "energy_j", "GPU energy", STYLE_ENERGY },
	{ "estimated_saving_j", "Estimated GPU saving", STYLE_ENERGY },
	{ "estimated_saving_pct", "  of all GPU energy", STYLE_PERCENT },
	{ "host_energy_j", "Host energy (may be estimated)", STYLE_ENERGY },
	{ "estimated_node_saving_j", "Estimated node saving", STYLE_ENERGY },
	{ "predicted_advisory_saving_j", "Advisory caps would save",
	  STYLE_ENERGY },
	COLUMN_END,
};

void totals_print(const json_t *row, bool first)
{
	if (!first)
		putchar('\n');
	output_details(row, details);
}
