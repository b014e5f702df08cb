#include "formats/power_log.h"

#include <math.h>

#include "formats/table.h"
#include "util/text.h"

static double number_or_nan(const struct table *table, int column)
{
	double value;

	return text_to_real(table_text(table, column), &value) ? value : NAN;
}

int power_log_read(const char *path, struct power_log *log, struct error *err)
{
	struct profiler profiler = { .tdp_w = log->tdp_w };
	struct table *table = table_open(path, err);
	struct profile rows = { 0 };
	int power = table ? table_require(table, "POWER", err) : -1;
	int more = -1;

	while (power >= 0 && (more = table_next(table, err)) == 1) {
		struct sample sample = {
			.duration_s = 1,
			.power_w = number_or_nan(table, power),
			.busy_pct = 100 *
				    number_or_nan(table,
						  table_column(table, "GRACT")),
			.memory_pct = NAN,
		};

		profiler_add(&profiler, &sample, &rows);
	}
	table_close(table);
	/* Without timestamps the rows weigh alike, but span no known time. */
	log->power_w = profile_power_w(&rows);
	log->profile.histogram = rows.histogram;
	log->profile.samples = rows.samples;
	return more;
}
