/* ChooseBinSize, of the paper's Algorithm 1 and section 7.4. */
#ifndef MINOS_CLASSES_BIN_WIDTH_H
#define MINOS_CLASSES_BIN_WIDTH_H

#include "policy/workload.h"

#define BIN_WIDTH_CHOICES 3

struct bin_trial {
	double width;
	/* The mean of |p90 - the nearest other reference's p90|, in TDP. */
	double error;
};

/*
 * Fills TRIALS and returns the one with the least error, the narrowest among
 * equals; or NULL, with errors of NAN, if no two references can be compared.
 */
const struct bin_trial *
bin_width_choose(const struct workload_set *set,
		 struct bin_trial trials[BIN_WIDTH_CHOICES]);

#endif
