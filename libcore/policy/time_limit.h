/* Keeping a cap from pushing a job past its time limit. */
#ifndef MINOS_POLICY_TIME_LIMIT_H
#define MINOS_POLICY_TIME_LIMIT_H

#include "policy/policy.h"

/*
 * The lowest clock at which the target surely ends in time. 0 if the limit or
 * the run time is unknown, or if the job runs to its limit at any clock.
 */
uint32_t time_limit_floor_mhz(const struct question *question);

#endif
