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
/* A probe comes back to the view that it left, and uses its spell again. */
#define RECENT_SPELLS 4

struct recollection {
	struct workload *workload; /* NULL until a run has taught something */
	size_t runs_to_come;
};

struct sim_memory {
	const struct sim_scenario *scenario;
	struct clock_grid grid;
	struct recollection programs[];
};

/*
 * The time under one view. Profiles are large, so they are made of the spells
 * only when they are needed.
 */
struct spell {
	uint32_t clock_mhz;
	struct sim_view view;
	double duration_s;
};

struct sim_pilot {
	struct sim_memory *memory;
	const struct sim_gang *gang;
	struct sim_result *result;
	struct goal goal;
	struct random noise;
	double seen_s;	    /* how far the guard has got, which may be ahead */
	uint32_t clock_mhz; /* in force; the guard's follows at seen_s */
	struct spell *spells;
	size_t spell_count;
	struct spell *spell; /* the present one */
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
	struct decision decision;
	struct question question = ask(pilot, target, &decision);
	struct guard_plan plan = guard_plan_make(
		&question, &decision,
		fmax(scenario->probe_s, pilot->gang->gpu_s / MOST_WINDOWS));

	if (!guard_plan_fits(&plan, pilot->result->nodes,
			     scenario->most_guarded_nodes))
		plan.mode = GUARD_OFF;
	guard_start(&pilot->guard, &plan, grid);
	pilot->clock_mhz = pilot->guard.clock_mhz;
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
		.seen_s = result->start_s,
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
		free(pilot->spells);
	free(pilot);
}

uint32_t sim_pilot_clock_mhz(const struct sim_pilot *pilot)
{
	return pilot->clock_mhz;
}

static void add_to_profile(const struct sim_pilot *pilot,
			   const struct sim_view *view, double duration_s,
			   struct profile *profile)
{
	sim_load_profile(&view->load,
			 pilot->memory->scenario->hardware.gpu.tdp_w,
			 duration_s * view->working_gpus, profile);
}

/* The spells at CLOCK_MHZ, summed. */
static void make_stint(const struct sim_pilot *pilot, uint32_t clock_mhz,
		       struct stint *stint)
{
	*stint = (struct stint){ .clock_mhz = clock_mhz };
	for (size_t i = 0; i < pilot->spell_count; i++) {
		const struct spell *spell = &pilot->spells[i];

		if (spell->clock_mhz != clock_mhz)
			continue;
		stint->duration_s += spell->duration_s;
		stint->gpu_s += spell->duration_s * spell->view.gpus;
		stint->energy_j += spell->duration_s * spell->view.power_w;
		add_to_profile(pilot, &spell->view, spell->duration_s,
			       &stint->profile);
	}
}

/* One for each clock, in the order of their first use; NULL without memory. */
static struct stint *make_stints(const struct sim_pilot *pilot, size_t *count)
{
	struct stint *stints = NULL;

	*count = 0;
	for (size_t i = 0; i < pilot->spell_count; i++) {
		uint32_t clock_mhz = pilot->spells[i].clock_mhz;
		struct stint *grown;
		size_t at = 0;

		while (at < *count && stints[at].clock_mhz != clock_mhz)
			at++;
		if (at < *count)
			continue;
		grown = array_grow(stints, *count, sizeof(*stints));
		if (!grown) {
			free(stints);
			return NULL;
		}
		stints = grown;
		make_stint(pilot, clock_mhz, &stints[(*count)++]);
	}
	return stints;
}

static bool looks_alike(const struct sim_view *a, const struct sim_view *b)
{
	return a->working_gpus == b->working_gpus && a->power_w == b->power_w &&
	       a->load.sm_pct == b->load.sm_pct &&
	       a->load.dram_pct == b->load.dram_pct &&
	       a->load.spike_share == b->load.spike_share &&
	       a->load.spike_w == b->load.spike_w;
}

static struct spell *spell_of(struct sim_pilot *pilot,
			      const struct sim_view *view)
{
	struct spell *spells = pilot->spells;
	size_t count = pilot->spell_count;

	for (size_t i = count; i > 0 && count - i < RECENT_SPELLS; i--)
		if (spells[i - 1].clock_mhz == pilot->clock_mhz &&
		    looks_alike(&spells[i - 1].view, view))
			return &spells[i - 1];
	spells = array_grow(spells, count, sizeof(*spells));
	if (!spells)
		return NULL;
	pilot->spells = spells;
	pilot->spell_count++;
	spells[count] =
		(struct spell){ .clock_mhz = pilot->clock_mhz, .view = *view };
	return &spells[count];
}

void sim_pilot_show(struct sim_pilot *pilot, const struct sim_view *view)
{
	pilot->spell = spell_of(pilot, view);
	pilot->short_of_memory |= !pilot->spell;
}

static enum guard_event answer_guard(struct sim_pilot *pilot)
{
	struct decision decision;
	struct workload target;
	struct curve_point top;
	struct stint stint;

	make_stint(pilot, pilot->clock_mhz, &stint);
	guard_first_target(&stint.profile, &pilot->memory->grid,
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

	add_to_profile(pilot, &pilot->spell->view, window.duration_s, &profile);
	window.spikes = &profile.histogram;
	return guard_step(&pilot->guard, &window);
}

static void watch(struct sim_pilot *pilot, double duration_s)
{
	const struct sim_view *view = &pilot->spell->view;
	const struct guard_window window = {
		.duration_s = duration_s,
		.busy_share = view->working_gpus > 0,
		.sm_pct = view->load.sm_pct,
		.dram_pct = view->load.dram_pct *
			    random_between(&pilot->noise, 1 - SENSOR_NOISE,
					   1 + SENSOR_NOISE),
	};
	enum guard_event event;

	pilot->spell->duration_s += duration_s;
	event = pilot->guard.plan.mode == GUARD_POWER
			? step_with_spikes(pilot, window)
			: guard_step(&pilot->guard, &window);
	if (event == GUARD_ASKS)
		event = answer_guard(pilot);
	pilot->result->moves += event == GUARD_MOVED;
}

static void watch_until(struct sim_pilot *pilot, double until_s)
{
	if (until_s <= pilot->seen_s)
		return;
	if (pilot->spell)
		watch(pilot, until_s - pilot->seen_s);
	pilot->seen_s = until_s;
}

bool sim_pilot_advance(struct sim_pilot *pilot, double now_s)
{
	watch_until(pilot, now_s);
	if (now_s < pilot->seen_s || pilot->clock_mhz == pilot->guard.clock_mhz)
		return false;
	pilot->clock_mhz = pilot->guard.clock_mhz;
	return true;
}

double sim_pilot_look_ahead(struct sim_pilot *pilot, double steady_until_s)
{
	while (pilot->clock_mhz == pilot->guard.clock_mhz) {
		double next_s = pilot->seen_s + guard_wait_s(&pilot->guard);

		if (next_s >= steady_until_s)
			return next_s;
		watch_until(pilot, next_s);
	}
	return pilot->seen_s;
}

static int learn(const struct sim_pilot *pilot, struct recollection *program,
		 double runtime_s, struct error *err)
{
	const struct simulated_settings *gpu =
		&pilot->memory->scenario->hardware.gpu;
	const struct guard *guard = &pilot->guard;
	struct observation run = {
		.tdp_w = gpu->tdp_w,
		.min_mhz = gpu->min_mhz,
		.top_mhz = gpu->top_mhz,
		.outcome = OUTCOME_COMPLETED,
		.runtime_s = runtime_s,
		.changed = guard_sees_change(guard),
		.start_mhz = pilot->spells[0].clock_mhz,
		.end_mhz = guard->cap_mhz,
		.bound_pct = guard->plan.mode == GUARD_POWER
				     ? NAN
				     : pilot->goal.slowdown_pct,
		.guard_slowdown_pct = guard_slowdown_pct(guard),
	};
	struct stint *stints;
	int rc;

	if (!program->workload) {
		program->workload = malloc(sizeof(*program->workload));
		if (!program->workload)
			return fail_memory(err);
		/* Above the ids of any references. */
		workload_init(program->workload,
			      UINT32_MAX + (uint64_t)pilot->gang->program);
		program->workload->simulated = true;
	}
	run.stints = stints = make_stints(pilot, &run.stint_count);
	rc = stints ? workload_observe(program->workload, &run, err)
		    : fail_memory(err);
	free(stints);
	return rc;
}

int sim_pilot_finish(struct sim_pilot *pilot, struct error *err)
{
	struct recollection *program =
		&pilot->memory->programs[pilot->gang->program];
	double runtime_s = pilot->result->end_s - pilot->result->start_s;
	struct profile whole = { 0 };

	if (pilot->short_of_memory)
		return fail_memory(err);
	for (size_t i = 0; i < pilot->spell_count; i++)
		add_to_profile(pilot, &pilot->spells[i].view,
			       pilot->spells[i].duration_s, &whole);
	pilot->result->power_ratio = histogram_percentile(
		&whole.histogram, pilot->goal.power.percentile);
	if (!policy_is_adaptive(pilot->goal.objective.policy) ||
	    !program->runs_to_come ||
	    runtime_s < pilot->memory->scenario->min_runtime_s)
		return 0;
	return learn(pilot, program, runtime_s, err);
}
