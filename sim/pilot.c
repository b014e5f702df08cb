#include "sim/pilot.h"

#include <math.h>
#include <stdlib.h>

#include "guard/guard.h"
#include "policy/observe.h"
#include "util/array.h"

/* Longer runs get longer windows, so that a week costs no more than an hour. */
#define MOST_WINDOWS 900
/* A window's memory activity is off by up to this fraction. */
#define SENSOR_NOISE 0.01

struct recollection {
	struct workload *workload; /* NULL until a run has taught something */
	size_t runs_to_come;
};

struct sim_memory {
	const struct sim_scenario *scenario;
	struct clock_grid grid;
	struct recollection programs[];
};

struct sim_pilot {
	struct sim_memory *memory;
	const struct sim_gang *gang;
	struct sim_result *result;
	struct goal goal;
	struct random noise;
	struct sim_view view;
	double unbooked_s; /* under that view */
	struct stint *stints;
	size_t stint_count;
	struct stint *stint; /* the view's */
	bool short_of_memory;
	struct guard guard;
};

struct sim_memory *sim_memory_new(const struct sim_scenario *scenario)
{
	const struct sim_gangs *gangs = scenario->gangs;
	struct sim_memory *memory =
		calloc(1, sizeof(*memory) + gangs->program_count *
						    sizeof(*memory->programs));

	if (!memory)
		return NULL;
	memory->scenario = scenario;
	memory->grid.min_mhz = scenario->hardware.gpu.min_mhz;
	memory->grid.top_mhz = scenario->hardware.gpu.top_mhz;
	for (size_t i = 0; i < gangs->count; i++)
		memory->programs[gangs->items[i].program].runs_to_come++;
	return memory;
}

static void forget(struct recollection *program)
{
	if (program->workload)
		workload_clear(program->workload);
	free(program->workload);
	program->workload = NULL;
}

void sim_memory_free(struct sim_memory *memory)
{
	for (size_t i = 0; memory && i < memory->scenario->gangs->program_count;
	     i++)
		forget(&memory->programs[i]);
	free(memory);
}

static struct question ask(const struct sim_pilot *pilot,
			   const struct workload *target,
			   struct decision *decision)
{
	const struct sim_scenario *scenario = pilot->memory->scenario;
	struct question question = { .goal = pilot->goal,
				     .grid = &pilot->memory->grid,
				     .target = target,
				     .known = scenario->references,
				     .bin_width = scenario->bin_width };

	policy_decide(&question, decision);
	pilot->result->predicted_slowdown_pct = decision->slowdown_pct;
	return question;
}

static void decide(struct sim_pilot *pilot, const struct workload *target)
{
	const struct sim_scenario *scenario = pilot->memory->scenario;
	const struct clock_grid *grid = &pilot->memory->grid;
	uint32_t nodes = pilot->result->nodes;
	struct decision decision;
	struct question question = ask(pilot, target, &decision);
	struct guard_plan plan = guard_plan_make(
		&question, &decision,
		fmax(scenario->probe_s, pilot->gang->gpu_s / MOST_WINDOWS));

	if (nodes > scenario->most_guarded_nodes ||
	    (plan.first_run && nodes > 1))
		plan.mode = GUARD_OFF;
	guard_start(&pilot->guard, &plan, grid);
	if (decision.clock_mhz < grid->top_mhz)
		pilot->result->cap_mhz = decision.clock_mhz;
}

struct sim_pilot *sim_pilot_start(struct sim_memory *memory,
				  const struct sim_gang *gang, double host_w,
				  struct sim_result *result)
{
	const struct sim_scenario *scenario = memory->scenario;
	struct recollection *program = &memory->programs[gang->program];
	struct sim_pilot *pilot = malloc(sizeof(*pilot));

	if (!pilot)
		return NULL;
	*pilot = (struct sim_pilot){
		.memory = memory,
		.gang = gang,
		.result = result,
		.goal = scenario->goal,
		.noise = { scenario->seed << 32 ^
			   (uint64_t)(gang - scenario->gangs->items) },
	};
	if (pilot->goal.host_power_w <= 0)
		pilot->goal.host_power_w = host_w / gang->gpus;
	if (scenario->spare_performance &&
	    gang->leader->intent == INTENT_PERFORMANCE)
		pilot->goal.objective.policy = POLICY_OFF;
	decide(pilot, program->workload);
	if (--program->runs_to_come == 0)
		forget(program);
	return pilot;
}

void sim_pilot_free(struct sim_pilot *pilot)
{
	if (pilot)
		free(pilot->stints);
	free(pilot);
}

uint32_t sim_pilot_clock_mhz(const struct sim_pilot *pilot)
{
	return pilot->guard.clock_mhz;
}

double sim_pilot_wait_s(const struct sim_pilot *pilot)
{
	return guard_wait_s(&pilot->guard);
}

static void add_to_profile(const struct sim_pilot *pilot, double duration_s,
			   struct profile *profile)
{
	sim_load_profile(&pilot->view.load,
			 pilot->memory->scenario->hardware.gpu.tdp_w,
			 duration_s * pilot->view.working_gpus, profile);
}

static void book(struct sim_pilot *pilot)
{
	struct stint *stint = pilot->stint;
	double duration_s = pilot->unbooked_s;

	pilot->unbooked_s = 0;
	if (!stint)
		return;
	stint->duration_s += duration_s;
	stint->gpu_s += duration_s * pilot->view.gpus;
	stint->energy_j += duration_s * pilot->view.power_w;
	add_to_profile(pilot, duration_s, &stint->profile);
}

static struct stint *stint_at(struct sim_pilot *pilot, uint32_t clock_mhz)
{
	struct stint *stints = pilot->stints;

	for (size_t i = 0; i < pilot->stint_count; i++)
		if (stints[i].clock_mhz == clock_mhz)
			return &stints[i];
	stints = array_grow(stints, pilot->stint_count, sizeof(*stints));
	if (!stints) {
		pilot->short_of_memory = true;
		return NULL;
	}
	pilot->stints = stints;
	stints[pilot->stint_count].clock_mhz = clock_mhz;
	return &stints[pilot->stint_count++];
}

void sim_pilot_show(struct sim_pilot *pilot, const struct sim_view *view)
{
	book(pilot);
	pilot->view = *view;
	pilot->stint = stint_at(pilot, pilot->guard.clock_mhz);
}

static enum guard_event answer_guard(struct sim_pilot *pilot)
{
	struct decision decision;
	struct workload target;
	struct curve_point top;

	book(pilot);
	guard_first_target(&pilot->stint->profile, &pilot->memory->grid,
			   pilot->memory->scenario->hardware.gpu.tdp_w, true,
			   &top, &target);
	ask(pilot, &target, &decision);
	return guard_answer(&pilot->guard, &decision);
}

/* Apart, because clearing a histogram costs more than the rest of a step. */
static enum guard_event step_with_spikes(struct sim_pilot *pilot,
					 struct guard_window window)
{
	struct profile profile = { 0 };

	add_to_profile(pilot, window.duration_s, &profile);
	window.spikes = &profile.histogram;
	return guard_step(&pilot->guard, &window);
}

bool sim_pilot_elapse(struct sim_pilot *pilot, double elapsed_s)
{
	const struct sim_view *view = &pilot->view;
	struct guard_window window = {
		.duration_s = elapsed_s,
		.busy_share = view->working_gpus > 0,
		.sm_pct = view->load.sm_pct,
	};
	enum guard_event event;

	if (elapsed_s <= 0 || !pilot->stint)
		return false;
	pilot->unbooked_s += elapsed_s;
	window.dram_pct = view->load.dram_pct *
			  random_between(&pilot->noise, 1 - SENSOR_NOISE,
					 1 + SENSOR_NOISE);
	event = pilot->guard.plan.mode == GUARD_POWER
			? step_with_spikes(pilot, window)
			: guard_step(&pilot->guard, &window);
	if (event == GUARD_ASKS)
		event = answer_guard(pilot);
	pilot->result->moves += event == GUARD_MOVED;
	return event != GUARD_STEADY;
}

static int learn(const struct sim_pilot *pilot, struct recollection *program,
		 double runtime_s, struct error *err)
{
	const struct simulated_settings *gpu =
		&pilot->memory->scenario->hardware.gpu;
	const struct guard *guard = &pilot->guard;
	const struct observation run = {
		.tdp_w = gpu->tdp_w,
		.min_mhz = gpu->min_mhz,
		.top_mhz = gpu->top_mhz,
		.outcome = OUTCOME_COMPLETED,
		.runtime_s = runtime_s,
		.changed = guard_sees_change(guard),
		.stints = pilot->stints,
		.stint_count = pilot->stint_count,
		.start_mhz = pilot->stints[0].clock_mhz,
		.end_mhz = guard->cap_mhz,
		.bound_pct = guard->plan.mode == GUARD_POWER
				     ? NAN
				     : pilot->goal.slowdown_pct,
		.guard_slowdown_pct = guard_slowdown_pct(guard),
	};

	if (!program->workload) {
		program->workload = malloc(sizeof(*program->workload));
		if (!program->workload)
			return fail_memory(err);
		/* Above the ids of any references. */
		workload_init(program->workload,
			      UINT32_MAX + (uint64_t)pilot->gang->program);
		program->workload->simulated = true;
	}
	return workload_observe(program->workload, &run, err);
}

int sim_pilot_finish(struct sim_pilot *pilot, struct error *err)
{
	struct recollection *program =
		&pilot->memory->programs[pilot->gang->program];
	double runtime_s = pilot->result->end_s - pilot->result->start_s;
	struct histogram spikes = { 0 };

	if (pilot->short_of_memory)
		return fail_memory(err);
	book(pilot);
	for (size_t i = 0; i < pilot->stint_count; i++)
		histogram_merge(&spikes, &pilot->stints[i].profile.histogram);
	pilot->result->power_ratio =
		histogram_percentile(&spikes, pilot->goal.power.percentile);
	if (!policy_is_adaptive(pilot->goal.objective.policy) ||
	    !program->runs_to_come ||
	    runtime_s < pilot->memory->scenario->min_runtime_s)
		return 0;
	return learn(pilot, program, runtime_s, err);
}
