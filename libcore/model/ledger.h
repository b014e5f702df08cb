/* The arithmetic of charging a job for its host. It reads nothing itself. */
#ifndef MINOS_MODEL_LEDGER_H
#define MINOS_MODEL_LEDGER_H

#include "job/record.h"

/* The node's power of late; NAN for a source that gave none. */
struct host_reading {
	double metered_w; /* less the GPUs that are not the job's */
	double modelled_w;
};

/* Set the first three members and zero the rest. */
struct ledger {
	double share; /* of the node, from 0 to 1 */
	double constant_w;
	bool meter_includes_gpus;

	double pending_s; /* not yet priced */
	double pending_gpu_j;
	double seconds[HOST_SOURCE_CONSTANT + 1]; /* by source, none included */
	double joules[HOST_SOURCE_CONSTANT + 1];  /* of the whole host */
};

/* Adds time, in which the job's own GPUs used GPU_ENERGY_J. */
void ledger_add(struct ledger *ledger, double duration_s, double gpu_energy_j);

/* Prices the pending time by the best source there is. */
void ledger_settle(struct ledger *ledger, struct host_reading reading);

/* The source that priced the most time. Pending time counts for none. */
enum host_source ledger_source(const struct ledger *ledger);

/* The whole host's mean over the priced time; NAN without a source. */
double ledger_mean_w(const struct ledger *ledger);

/* The job's share, with unpriced time at that mean; NAN without a source. */
double ledger_energy_j(const struct ledger *ledger);

#endif
