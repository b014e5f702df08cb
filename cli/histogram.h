/* Drawing the distribution of power spikes in a terminal. */
#ifndef MINOS_CLI_HISTOGRAM_H
#define MINOS_CLI_HISTOGRAM_H

#include "profile/histogram.h"

/*
 * Prints a bar for each bin of WIDTH, which must be valid, up to the last that
 * holds a spike, and marks where the percentiles fall. Fits 80 columns.
 */
void histogram_print(const struct histogram *histogram, double width);

#endif
