#include "cli/curve.h"

#include "store/listings.h"

static const struct column columns[] = {
	{ "clock_mhz", "MHZ", STYLE_WHOLE },
	{ "pinned", "PINNED", STYLE_YES_NO },
	{ "timed_runs", "RUNS", STYLE_WHOLE },
	{ "runtime_s", "TIME", STYLE_DURATION },
	{ "slowdown_pct", "SLOWER", STYLE_PERCENT },
	{ "power_w", "WATTS", STYLE_WHOLE },
	{ "sm_util", "SM", STYLE_PERCENT },
	{ "dram_util", "DRAM", STYLE_PERCENT },
	{ "p90", "P90/TDP", STYLE_RATIO },
	{ "basis", "BASIS", STYLE_TEXT },
	COLUMN_END,
};

int curve_print(struct store *store, int64_t workload_id, enum format format,
		struct error *err)
{
	return output_rows(format, store_list_curve(store, workload_id, err),
			   columns);
}
