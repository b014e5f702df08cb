#include "model/ledger.h"

#include <math.h>

void ledger_add(struct ledger *ledger, double duration_s, double gpu_energy_j)
{
	ledger->pending_s += duration_s;
	ledger->pending_gpu_j += gpu_energy_j;
}

void ledger_settle(struct ledger *ledger, struct host_reading reading)
{
	enum host_source source = HOST_SOURCE_NONE;
	double duration_s = ledger->pending_s;
	double metered_j =
		reading.metered_w * duration_s -
		(ledger->meter_includes_gpus ? ledger->pending_gpu_j : 0);
	double energy_j = 0;

	/*
	 * A meter lags behind the GPUs, so one window may come out negative and
	 * a later one too high. Only their sum is right, so neither is clipped.
	 */
	if (!isnan(metered_j)) {
		source = HOST_SOURCE_MEASURED;
		energy_j = metered_j;
	} else if (!isnan(reading.modelled_w)) {
		source = HOST_SOURCE_MODEL;
		energy_j = reading.modelled_w * duration_s;
	} else if (ledger->constant_w > 0) {
		source = HOST_SOURCE_CONSTANT;
		energy_j = ledger->constant_w * duration_s;
	}
	ledger->seconds[source] += duration_s;
	ledger->joules[source] += energy_j;
	ledger->pending_s = ledger->pending_gpu_j = 0;
}

/* A meter that shows less than the GPUs draw does not include them after all.
 */
static bool is_credible(const struct ledger *ledger, enum host_source source)
{
	return ledger->joules[source] > 0;
}

enum host_source ledger_source(const struct ledger *ledger)
{
	enum host_source most = HOST_SOURCE_NONE;

	for (enum host_source source = HOST_SOURCE_MEASURED;
	     source <= HOST_SOURCE_CONSTANT; source++)
		if (ledger->seconds[source] > ledger->seconds[most])
			most = source;
	if (is_credible(ledger, most))
		return most;
	return ledger->constant_w > 0 ? HOST_SOURCE_CONSTANT : HOST_SOURCE_NONE;
}

double ledger_mean_w(const struct ledger *ledger)
{
	enum host_source most = ledger_source(ledger);
	double energy_j = 0;
	double duration_s = 0;

	if (!is_credible(ledger, most))
		return most == HOST_SOURCE_CONSTANT ? ledger->constant_w : NAN;
	for (enum host_source source = HOST_SOURCE_MEASURED;
	     source <= HOST_SOURCE_CONSTANT; source++) {
		if (is_credible(ledger, source)) {
			energy_j += ledger->joules[source];
			duration_s += ledger->seconds[source];
		}
	}
	return energy_j / duration_s;
}

double ledger_energy_j(const struct ledger *ledger)
{
	double duration_s = ledger->pending_s;

	for (enum host_source source = HOST_SOURCE_NONE;
	     source <= HOST_SOURCE_CONSTANT; source++)
		duration_s += ledger->seconds[source];
	return ledger->share * ledger_mean_w(ledger) * duration_s;
}
