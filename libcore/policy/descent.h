/* The search, run by run, for the lowest clock within a bound on slowdown. */
#ifndef MINOS_POLICY_DESCENT_H
#define MINOS_POLICY_DESCENT_H

#include "policy/forecast.h"

/* Sets the next run's clock, whether it is verified, and the reason. */
void descent_decide(const struct forecast *forecast, struct decision *decision);

#endif
