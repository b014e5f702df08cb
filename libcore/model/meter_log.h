/* The log of an external wattmeter: a table with a time and a power. */
#ifndef MINOS_MODEL_METER_LOG_H
#define MINOS_MODEL_METER_LOG_H

#include "formats/input.h"
#include "model/series.h"

struct meter_log {
	const char *path;
	const char *column; /* of the power; NULL if only one could be it */
	const struct observer *observer;
};

/* Whether the log can be opened and has those columns. */
int meter_log_check(const struct meter_log *log, struct error *err);

/*
 * Adds the watts from the DURATION_S after START_EPOCH_S to POWER, of width 1,
 * timed from that start. Fails if there are none.
 */
int meter_log_read(const struct meter_log *log, double start_epoch_s,
		   double duration_s, struct series *power, struct error *err);

#endif
