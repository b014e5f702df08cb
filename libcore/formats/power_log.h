/* Reading a log of GPU power into a profile. */
#ifndef MINOS_FORMATS_POWER_LOG_H
#define MINOS_FORMATS_POWER_LOG_H

#include "profile/profile.h"
#include "util/error.h"

/* Set the first member and zero the rest. */
struct power_log {
	double tdp_w;

	struct profile profile;
	double power_w; /* the mean */
};

int power_log_read(const char *path, struct power_log *log, struct error *err);

#endif
