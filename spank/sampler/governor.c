#include "spank/sampler/governor.h"

#include <math.h>

#include "node/caps.h"
#include "node/helper.h"
#include "node/stop.h"
#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

/* The job's first step waits this long to hear whether another node objects. */
#define LAUNCH_SHARE_OF_TIMEOUT 0.1
#define ASK_SHARE_OF_TIMEOUT 0.4

static int note_settings(struct governor *governor, struct error *err)
{
	for (size_t i = 0; i < governor->devices->count; i++)
		if (gpu_get_setting(governor->devices->gpus[i],
				    &governor->settings[i], err) < 0)
			return -1;
	return 0;
}

int governor_start(struct governor *governor, struct error *err)
{
	const struct record *record = governor->record;

	if (plan_file_load(governor->config, record->job.id, &governor->plan,
			   err) < 0)
		return -1;
	governor->clock_mhz = governor->cap_mhz =
		record->run.cap_mhz ? record->run.cap_mhz
				    : record->hardware.top_mhz;
	governor->in_charge = !record->run.disturbance[0];
	governor->plan.guard.start_mhz = governor->cap_mhz;
	guard_start(&governor->guard, &governor->plan.guard,
		    &governor->plan.grid);
	if (liaison_start(&governor->liaison, governor->config, &record->job,
			  &governor->plan, err) < 0)
		return -1;
	return governor->in_charge ? note_settings(governor, err) : 0;
}

/* From here on the clock is not ours, and the samples are no evidence. */
static void give_up(struct governor *governor, const char *cause)
{
	governor->in_charge = false;
	log_info(governor->record->job.id,
		 "leaving the clock alone from now on: %s", cause);
	record_disturb(governor->record, "%s", cause);
	liaison_veto(&governor->liaison, cause);
}

static void note_move(struct governor *governor, uint32_t cap_mhz,
		      const char *reason)
{
	struct record *record = governor->record;
	struct move *move;

	if (cap_mhz == governor->cap_mhz)
		return;
	/* Once the list is full, its last entry is always the latest move. */
	if (record->move_count < RECORD_MAX_MOVES) {
		record->move_count++;
		log_info(record->job.id, "cap moved from %u to %u MHz: %s",
			 governor->cap_mhz, cap_mhz, reason);
	}
	move = &record->moves[record->move_count - 1];
	*move = (struct move){ record_duration_s(record), governor->cap_mhz,
			       cap_mhz, "" };
	TEXT_CLEAN(move->reason, reason);
	governor->cap_mhz = cap_mhz;
}

void governor_lift(struct governor *governor, const char *cause)
{
	if (!governor->in_charge)
		return;
	caps_release(governor->config, governor->record->job.id, cause);
	governor->clock_mhz = governor->plan.grid.top_mhz;
	if (governor->job_started)
		note_move(governor, governor->clock_mhz, cause);
	give_up(governor, cause);
}

/* REASON is "" for a probe. */
static void set_clock(struct governor *governor, uint32_t clock_mhz,
		      const char *reason)
{
	const struct clock_grid *grid = &governor->plan.grid;
	struct record *record = governor->record;
	struct gpu_setting setting = gpu_setting_for(grid, clock_mhz, false);
	struct error problem;

	if (clock_mhz == governor->clock_mhz)
		return;
	/* One segment is kept free for the top clock, to which a lift returns.
	 */
	if (record->segment_count + 2 > RECORD_MAX_SEGMENTS) {
		governor_lift(governor, "the run has been at too many clocks");
	} else if (caps_apply(governor->config, record->job.id,
			      governor->devices->gpus, governor->devices->count,
			      clock_mhz < grid->top_mhz ? &setting : NULL, NULL,
			      &problem) < 0 ||
		   note_settings(governor, &problem) < 0) {
		governor_lift(governor, problem.text);
	} else {
		governor->clock_mhz = clock_mhz;
		if (reason[0])
			note_move(governor, clock_mhz, reason);
	}
}

/* Fails, saying how, if a GPU is not set as it should be. */
static int check_settings(const struct governor *governor, struct error *err)
{
	for (size_t i = 0; i < governor->devices->count; i++) {
		struct gpu *gpu = governor->devices->gpus[i];
		struct gpu_setting present;

		if (gpu_get_setting(gpu, &present, err) < 0)
			return -1;
		if (!gpu_setting_holds(&governor->settings[i], &present))
			return fail(
				err,
				"something else changed the clock of GPU %s",
				gpu->info.id.address);
	}
	return 0;
}

/* A run that was never capped is as good as any, and merely stays uncapped. */
static void stand_down(struct governor *governor, const char *cause)
{
	if (governor->record->run.cap_mhz || governor->record->move_count ||
	    governor->liaison.coupled)
		governor_lift(governor, cause);
	else
		governor->guard.plan.mode = GUARD_OFF;
}

static void obey_others(struct governor *governor, int wait_ms)
{
	struct path released = state_job_path(
		governor->config, governor->record->job.id, JOB_RELEASED);
	const char *objection = liaison_tend(&governor->liaison, wait_ms);
	const char *stopped = stop_reason(governor->config);
	char cause[REASON_SIZE];
	struct error ignored;

	if (file_read_text(released.text, cause, sizeof(cause), &ignored) == 0)
		governor_lift(governor, cause);
	else if (objection)
		governor_lift(governor, objection);
	else if (stopped)
		stand_down(governor, stopped);
}

/* A GPU that cannot show its setting is capped again without looking. */
static void reassert_cap(struct governor *governor)
{
	const struct devices *devices = governor->devices;
	uint32_t job_id = governor->record->job.id;
	struct error problem;
	bool changed = check_settings(governor, &problem) < 0;

	if (!changed && !devices->gpus[0]->info.hides_setting)
		return;
	if (caps_apply(governor->config, job_id, devices->gpus, devices->count,
		       &governor->settings[0], NULL, &problem) < 0)
		governor_lift(governor, problem.text);
	else if (changed)
		log_info(job_id, "capped again, since another prolog had "
				 "changed the clock");
}

void governor_launch(struct governor *governor)
{
	const struct config *config = governor->config;
	struct record *record = governor->record;

	obey_others(governor,
		    governor->liaison.coupled
			    ? clock_ms_until(state_deadline(
				      config, LAUNCH_SHARE_OF_TIMEOUT))
			    : 0);
	if (governor->in_charge && record->run.cap_mhz)
		reassert_cap(governor);
	if (!governor->in_charge && record->run.cap_mhz) {
		record->run.cap_mhz = 0;
		if (record->job.lead)
			state_set_notice(config, record->job.id, "uncapped: %s",
					 record->run.disturbance);
	}
	governor->job_started = true;
}

/* The store is left to a helper, which reads the profile from the record. */
static enum guard_event ask_for_first_cap(struct governor *governor)
{
	const struct config *config = governor->config;
	struct record *record = governor->record;
	struct helper_call call = { PROLOG_PROGRAM, "--decide", record->job.id,
				    NULL, ASK_SHARE_OF_TIMEOUT };
	struct error problem;

	if (record_save(record,
			state_job_path(config, record->job.id, JOB_RECORD).text,
			FILE_SURVIVES_KILL, &problem) < 0 ||
	    helper_ask(config, &call, decision_fields, &record->decision,
		       &problem) < 0) {
		log_error(record->job.id, "stays uncapped: %s", problem.text);
		governor->guard.plan.mode = GUARD_OFF;
		return GUARD_STEADY;
	}
	return guard_answer(&governor->guard, &record->decision);
}

static bool is_guarding(const struct governor *governor)
{
	return governor->in_charge && governor->job_started &&
	       governor->record->job.lead &&
	       !liaison_is_busy(&governor->liaison);
}

static void run_guard(struct governor *governor,
		      const struct guard_window *window)
{
	struct guard *guard = &governor->guard;
	enum guard_event event = guard_step(guard, window);

	if (event == GUARD_ASKS)
		event = ask_for_first_cap(governor);
	if (event != GUARD_STEADY && governor->liaison.coupled)
		liaison_order(&governor->liaison, guard->clock_mhz,
			      event == GUARD_MOVED ? guard->reason : "");
	else if (event != GUARD_STEADY)
		set_clock(governor, guard->clock_mhz,
			  event == GUARD_MOVED ? guard->reason : "");
}

void governor_observe(struct governor *governor,
		      const struct guard_window *window)
{
	const struct order *order;
	struct error change;
	/* Before obeying, because a release marks first and restores after. */
	bool changed = governor->in_charge && governor->job_started &&
		       check_settings(governor, &change) < 0;

	if (!changed && is_guarding(governor))
		run_guard(governor, window);
	obey_others(governor, 0);
	if (changed && governor->in_charge)
		give_up(governor, change.text);
	order = liaison_take_order(&governor->liaison);
	if (order)
		set_clock(
			governor,
			clock_at_least(&governor->plan.grid, order->clock_mhz),
			order->reason);
}

uint64_t governor_due_ns(const struct governor *governor)
{
	double wait_s = governor->config->sampler.window_s;
	uint64_t liaison_ns = liaison_due_ns(&governor->liaison);
	uint64_t due_ns = clock_after(
		is_guarding(governor)
			? fmin(wait_s, guard_wait_s(&governor->guard))
			: wait_s);

	return liaison_ns < due_ns ? liaison_ns : due_ns;
}

void governor_conclude(struct governor *governor)
{
	struct run *run = &governor->record->run;

	run->guard_slowdown_pct = guard_slowdown_pct(&governor->guard);
	/* Without a plan there is no recorded profile to compare with. */
	run->changed = governor->plan.guard.probe_s > 0 &&
		       guard_sees_change(&governor->guard);
}
