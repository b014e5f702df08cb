#include "spank/sampler/session.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "node/caps.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

/* A GPU that gives no reading for this long, or this many periods, is lost. */
#define SILENCE_S 2.0
#define SILENCE_PERIODS 4
#define JOIN_S 0.1

static int start_readers(struct session *session, struct error *err)
{
	struct record *record = &session->record;
	struct devices *devices = &session->devices;

	session->readers = calloc(GPU_MAX, sizeof(*session->readers));
	if (!session->readers)
		return fail_memory(err);
	for (size_t i = 0; i < devices->count; i++) {
		struct reader *reader = &session->readers[i];

		reader->gpu = devices->gpus[i];
		reader->settings = &session->config->sampler;
		reader->ignores_power = record->gpus[i].shares_sensor ||
					!reader->gpu->info.has_power_sensor;
		if (gpu_prepare_reading(reader->gpu, err) < 0)
			return -1;
		if (record->terms.trace &&
		    !(reader->trace = trace_open(session->config, &record->job,
						 &record->gpus[i].id, err))) {
			log_error(record->job.id, "no trace is kept: %s",
				  err->text);
			record->terms.trace = false;
		}
	}
	for (; session->reader_count < devices->count; session->reader_count++)
		if (reader_start(&session->readers[session->reader_count],
				 err) < 0)
			return -1;
	return 0;
}

int session_open(struct session *session, uint32_t job_id, struct error *err)
{
	struct record *record = &session->record;

	if (record_load(
		    record,
		    state_job_path(session->config, job_id, JOB_RECORD).text,
		    err) < 0 ||
	    devices_open(&session->devices, session->config, record, err) < 0)
		return -1;
	session->clock_mhz = record->run.cap_mhz ? record->run.cap_mhz
						 : record->hardware.top_mhz;
	session->watching = !record->run.disturbance[0];
	for (size_t i = 0; session->watching && i < session->devices.count; i++)
		if (gpu_get_setting(session->devices.gpus[i],
				    &session->settings[i], err) < 0)
			return -1;
	session->collected_ns = session->saved_ns = clock_now_ns();
	return start_readers(session, err);
}

/* From here on the clock is not ours, and the samples are no evidence. */
static void give_up(struct session *session, const char *cause)
{
	struct record *record = &session->record;

	if (!session->watching)
		return;
	session->watching = false;
	log_info(record->job.id, "leaving the clock alone from now on: %s",
		 cause);
	record_disturb(record, "%s", cause);
}

static void lift(struct session *session, const char *cause)
{
	if (session->watching)
		caps_release(session->config, session->record.job.id, cause);
	give_up(session, cause);
	session->clock_mhz = session->record.hardware.top_mhz;
}

static void note_silence(struct session *session, size_t gpu,
			 const struct harvest *harvest, double window_s)
{
	double limit_s = fmax(SILENCE_S,
			      SILENCE_PERIODS *
				      session->config->sampler.period_ms / 1e3);
	struct error cause;

	session->unread_s[gpu] =
		harvest->elapsed_s > 0 ? 0 : session->unread_s[gpu] + window_s;
	if (session->unread_s[gpu] < limit_s)
		return;
	if (harvest->failed_reads)
		cause = harvest->last_failure;
	else
		error_set(&cause, "GPU %s has stopped giving readings",
			  session->record.gpus[gpu].id.address);
	lift(session, cause.text);
}

/* Books what the readers have gathered to the clock that was in force. */
static void collect(struct session *session)
{
	struct record *record = &session->record;
	struct segment *segment = record_segment(record, session->clock_mhz);
	uint64_t now_ns = clock_now_ns();
	double window_s = clock_seconds(now_ns - session->collected_ns);
	struct harvest harvest;

	session->collected_ns = now_ns;
	segment->duration_s += window_s;
	for (size_t i = 0; i < session->reader_count; i++) {
		reader_collect(&session->readers[i], &harvest);
		profile_merge(&segment->profile, &harvest.profile);
		segment->energy_j += harvest.energy_j;
		record->gpus[i].energy_j += harvest.energy_j;
		record->gpus[i].active_s += harvest.profile.active_s;
		record->gpus[i].rejected_readings += harvest.rejected_readings;
		note_silence(session, i, &harvest, window_s);
	}
}

/* Fails, saying how, if a GPU is not set as it should be. */
static int check_settings(const struct session *session, struct error *err)
{
	for (size_t i = 0; i < session->devices.count; i++) {
		struct gpu *gpu = session->devices.gpus[i];
		struct gpu_setting present;

		if (gpu_get_setting(gpu, &present, err) < 0)
			return -1;
		if (!gpu_setting_holds(&session->settings[i], &present))
			return fail(
				err,
				"something else changed the clock of GPU %s",
				gpu->info.id.address);
	}
	return 0;
}

static void watch_clock(struct session *session)
{
	struct path released = state_job_path(
		session->config, session->record.job.id, JOB_RELEASED);
	struct error change;
	struct error ignored;
	bool changed;

	if (!session->watching)
		return;
	changed = check_settings(session, &change) < 0;
	/* Looked at second, because a release marks first and restores after.
	 */
	if (file_exists(released.text)) {
		file_read_text(released.text, change.text, sizeof(change.text),
			       &ignored);
		lift(session, change.text);
	} else if (changed && (session->first_step_ns || !session->has_steps)) {
		give_up(session, change.text);
	}
}

static void save(struct session *session)
{
	const struct record *record = &session->record;
	struct error problem;
	bool failed = record_save(record,
				  state_job_path(session->config,
						 record->job.id, JOB_RECORD)
					  .text,
				  FILE_SURVIVES_KILL, &problem) < 0;

	if (failed && !session->save_failed)
		log_error(record->job.id, "%s", problem.text);
	session->save_failed = failed;
	session->saved_ns = clock_now_ns();
}

void session_tick(struct session *session)
{
	bool was_watching = session->watching;

	collect(session);
	watch_clock(session);
	if (session->watching != was_watching ||
	    clock_seconds(clock_now_ns() - session->saved_ns) >=
		    session->config->sampler.checkpoint_s)
		save(session);
}

/* The site's own prologs run after ours, and may have reset the clocks. */
static void reassert_cap(struct session *session)
{
	struct record *record = &session->record;
	struct error problem;

	watch_clock(session);
	if (!session->watching || !record->run.cap_mhz ||
	    check_settings(session, &problem) == 0)
		return;
	if (caps_apply(session->config, record->job.id, session->devices.gpus,
		       session->devices.count, &session->settings[0], NULL,
		       &problem) == 0)
		log_info(record->job.id, "capped again, since another prolog "
					 "had changed the clock");
	else
		lift(session, problem.text);
}

/* The wait between the prolog and the first step is no part of the run. */
static void restart_accounts(struct session *session)
{
	struct record *record = &session->record;

	record->segment_count = 0;
	for (size_t i = 0; i < record->gpu_count; i++)
		record->gpus[i].energy_j = record->gpus[i].active_s = 0;
}

void session_step(struct session *session,
		  const struct control_message *message)
{
	struct record *record = &session->record;
	bool first = !session->first_step_ns;

	collect(session);
	session->saw_batch |= message->batch;
	if (message->gpu_freq)
		lift(session, "a step sets its own clock with --gpu-freq");
	if (!first)
		return;
	reassert_cap(session);
	if (!session->watching && record->run.cap_mhz) {
		record->run.cap_mhz = 0;
		if (record->job.lead)
			state_set_notice(session->config, record->job.id,
					 "uncapped: %s",
					 record->run.disturbance);
	}
	if (message->batch || record->job.launch == LAUNCH_SRUN)
		restart_accounts(session);
	TEXT_CLEAN(record->job.name, message->name);
	record->job.array_id = message->array_id;
	record->job.array_task = message->array_task;
	session->first_step_ns = clock_now_ns();
	save(session);
}

void session_task_exit(struct session *session,
		       const struct control_message *message)
{
	struct run *run = &session->record.run;
	int status = (int)message->status;

	/* A batch job ends with its script; a lone srun with its last task. */
	if (session->saw_batch ? !message->batch
			       : session->record.job.launch != LAUNCH_SRUN)
		return;
	run->runtime_s = clock_seconds(clock_now_ns() - session->first_step_ns);
	if (status != 0)
		run->ending =
			WIFSIGNALED(status) ? ENDING_KILLED : ENDING_FAILED;
	else if (run->ending == ENDING_UNKNOWN)
		run->ending = ENDING_COMPLETED;
}

void session_close(struct session *session)
{
	struct record *record = &session->record;
	uint64_t deadline_ns = clock_after(JOIN_S);
	bool all_joined = true;

	for (size_t i = 0; i < session->reader_count; i++)
		reader_stop(&session->readers[i]);
	collect(session);
	watch_clock(session);
	if (!session->has_steps && record->job.lead)
		record->run.runtime_s =
			fmax(clock_epoch_s() - record->run.started_at, 1e-3);
	record->run.sampled = true;
	save(session);
	for (size_t i = 0; i < session->reader_count; i++) {
		if (reader_join(&session->readers[i], deadline_ns))
			trace_close(session->readers[i].trace);
		else
			all_joined = false;
	}
	caps_restore(session->config, record->job.id);
	if (all_joined) {
		devices_close(&session->devices);
		free(session->readers);
	}
}
