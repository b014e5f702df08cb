/* Power logs in JSON: snapshots of rocm-smi or amd-smi, one after another. */
#ifndef MINOS_FORMATS_POWER_JSON_H
#define MINOS_FORMATS_POWER_JSON_H

#include "formats/power_log.h"

/* Holds one snapshot at a time, even if all are in one array. */
int power_json_read(struct input *input, const struct power_options *options,
		    struct power_summary *summary, struct error *err);

#endif
