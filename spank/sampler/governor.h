/*
 * The sampler's one controller: after the prolog, every clock write is its. It
 * carries out what the guard decides, and gives the clock up for good as soon
 * as anyone else wants it.
 */
#ifndef MINOS_SAMPLER_GOVERNOR_H
#define MINOS_SAMPLER_GOVERNOR_H

#include "guard/guard.h"
#include "node/devices.h"
#include "spank/sampler/liaison.h"

struct governor {
	const struct config *config;
	struct record *record;
	const struct devices *devices;

	uint32_t clock_mhz; /* in force now */
	uint32_t cap_mhz;   /* the same, but for probes */
	bool in_charge;
	bool job_started;
	struct gpu_setting settings[GPU_MAX]; /* what each GPU should show */
	struct node_plan plan;
	struct guard guard;
	struct liaison liaison;
};

/* Set the first three members and zero the rest. Forks: call before threads. */
int governor_start(struct governor *governor, struct error *err);

/*
 * Each of the next three may change clock_mhz, so book the samples taken so
 * far to it first.
 */

/* The job is about to run: makes sure of the cap, after the site's prologs. */
void governor_launch(struct governor *governor);

void governor_observe(struct governor *governor,
		      const struct guard_window *window);

/* Restores the clocks, and marks the run as disturbed by CAUSE. */
void governor_lift(struct governor *governor, const char *cause);

/* When governor_observe is next needed. */
uint64_t governor_due_ns(const struct governor *governor);

/* Puts the guard's findings in the record. */
void governor_conclude(struct governor *governor);

#endif
