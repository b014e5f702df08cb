/*
 * The sampler's account of its job. Only the main thread uses it, and so only
 * that thread writes clocks.
 */
#ifndef MINOS_SAMPLER_SESSION_H
#define MINOS_SAMPLER_SESSION_H

#include "node/control.h"
#include "node/devices.h"
#include "spank/sampler/reader.h"

struct session {
	const struct config *config;
	bool has_steps; /* the job's steps will announce themselves */
	struct record record;
	struct devices devices;
	struct reader *readers; /* one for each device */
	size_t reader_count;	/* that have started */

	/* What each GPU should show, until the clock is given up. */
	struct gpu_setting settings[GPU_MAX];
	bool watching;
	uint32_t clock_mhz;

	uint64_t collected_ns;
	uint64_t saved_ns;
	uint64_t first_step_ns; /* 0 until there is one */
	double unread_s[GPU_MAX];
	bool saw_batch;
	bool save_failed;
};

/* Set the first two members and zero the rest. Loads the prolog's record. */
int session_open(struct session *session, uint32_t job_id, struct error *err);

/* Call once in each window. */
void session_tick(struct session *session);

void session_step(struct session *session,
		  const struct control_message *message);
void session_task_exit(struct session *session,
		       const struct control_message *message);

/* Restores the clocks and saves the record. The process should then exit. */
void session_close(struct session *session);

#endif
