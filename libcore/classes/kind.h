/* The paper's names for how a workload behaves (its section 6.1). */
#ifndef MINOS_CLASSES_KIND_H
#define MINOS_CLASSES_KIND_H

#include "profile/histogram.h"

enum power_kind {
	POWER_LOW_SPIKE,
	POWER_MIXED,
	POWER_HIGH_SPIKE,
};
#define POWER_KIND_COUNT 3

enum util_kind {
	UTIL_COMPUTE,
	UTIL_MEMORY,
	UTIL_HYBRID,
};
#define UTIL_KIND_COUNT 3

extern const char *const power_kind_names[];
extern const char *const util_kind_names[];

/* The share of spikes at or over the TDP; 0 without spikes. */
double kind_share_over_tdp(const struct histogram *histogram);

/*
 * These two judge one profile by fixed limits, and need no other workload.
 * Power must have been sampled, and neither percentage may be NAN.
 */
enum power_kind kind_of_power(const struct histogram *histogram);
enum util_kind kind_of_utilization(double sm_pct, double dram_pct);

#endif
