#include "sim/generate.h"

#include <math.h>
#include <stdlib.h>

#include "sim/families.h"
#include "util/array.h"
#include "util/text.h"

#define MOST_GPUS 8
/* A workload of at least this many GPUs is built on a larger plan. */
#define MANY_GPUS 4
#define MOST_JOBS (MOST_GPUS + 2)
#define PERFORMANCE_SHARE 0.30
#define PHASED_SHARE 0.25
/* Runs of one program differ in their work by about this fraction. */
#define RUN_SIGMA 0.01

/* Everything about a program is drawn again from its seed. */
struct program {
	uint64_t seed;
	uint32_t number;
};

struct shelf {
	struct program *programs;
	size_t count;
};

struct generator {
	const struct sim_mix *mix;
	struct random random;
	double now_s;
	uint32_t program_count;
	struct shelf shelves[SIM_FAMILY_COUNT][MOST_GPUS + 1];
};

/* A workload being built. */
struct draft {
	const struct sim_family *family;
	uint32_t gpus;
	struct random random; /* the program's own */
	double duration_s;
	struct sim_job common;
	struct sim_phase phases[3];
	struct sim_job jobs[MOST_JOBS];
	size_t count;
};

static size_t pick(struct random *random, size_t count)
{
	return (size_t)(random_unit(random) * (double)count);
}

static double log_normal(struct random *random, double median, double sigma)
{
	return median * exp(sigma * random_normal(random));
}

static double hundredths(double value)
{
	return round(100 * value) / 100;
}

/* The rate of arrivals, as a fraction of an ordinary day's highest. */
static double activity(uint64_t seed, double time_s)
{
	static const double hourly[24] = { 0.15, 0.12, 0.10, 0.10, 0.12, 0.20,
					   0.40, 0.65, 0.85, 1.00, 1.00, 0.95,
					   0.80, 0.85, 1.00, 1.00, 0.95, 0.85,
					   0.65, 0.50, 0.40, 0.30, 0.22, 0.18 };
	static const unsigned burst_hours[] = { 10, 11, 14, 15, 16 };
	static const unsigned dip_hours[] = { 3, 4, 5, 19, 20, 21 };
	uint64_t hours = (uint64_t)(time_s / 3600);
	uint64_t day = hours / 24;
	unsigned hour = (unsigned)(hours % 24);
	struct random lots = { text_hash(seed, &day, sizeof(day)) };
	bool bursts = random_unit(&lots) < 0.25;
	bool dips = random_unit(&lots) < 0.30;

	if (bursts &&
	    hour == burst_hours[pick(&lots, ARRAY_LENGTH(burst_hours))])
		return 2 * hourly[hour] + 0.5;
	if (dips && hour == dip_hours[pick(&lots, ARRAY_LENGTH(dip_hours))])
		return fmax(0.05, 0.08 * hourly[hour]);
	return hourly[hour];
}

/* The family and size are drawn first, so that recurrence keeps the priors. */
static int choose_program(struct generator *generator,
			  const struct draft *draft, struct program *program,
			  struct error *err)
{
	struct random *random = &generator->random;
	struct shelf *shelf =
		&generator->shelves[draft->family - sim_families][draft->gpus];
	struct program *programs;

	if (random_unit(random) < generator->mix->recurring_share &&
	    shelf->count) {
		*program = shelf->programs[pick(random, shelf->count)];
		return 0;
	}
	programs = array_grow(shelf->programs, shelf->count, sizeof(*programs));
	if (!programs)
		return fail_memory(err);
	*program = (struct program){ random_next(random),
				     ++generator->program_count };
	shelf->programs = programs;
	programs[shelf->count++] = *program;
	return 0;
}

/* Loading, then the program proper, then a memory-bound evaluation. */
static void add_phases(struct draft *draft)
{
	static const enum sim_kind ends[] = { SIM_KIND_LIGHT, SIM_KIND_MEMORY };
	struct sim_phase *phases = draft->phases;

	phases[1] = sim_phase_unknown;
	for (size_t i = 0; i < ARRAY_LENGTH(ends); i++) {
		phases[2 * i] = sim_kinds[ends[i]];
		phases[2 * i].work_s =
			hundredths(random_between(&draft->random, 0.02, 0.2));
	}
	draft->common.phases = phases;
	draft->common.phase_count = ARRAY_LENGTH(draft->phases);
}

/*
 * Adds COUNT jobs that divide the workload's GPU work, if they have GPUS, and
 * CPU_PART of its CPU work.
 */
static void add_jobs(struct draft *draft, const char *role, uint32_t count,
		     uint32_t gpus, double cpu_part)
{
	const struct sim_family *family = draft->family;
	struct sim_job job = draft->common;
	double each_s = draft->duration_s / count;
	double cores = log_normal(&draft->random, family->median_cores,
				  family->size_sigma);
	double gib = log_normal(&draft->random, family->median_gib,
				family->size_sigma);

	TEXT_COPY(job.role, role);
	job.gpus = gpus;
	job.cores = hundredths(
		fmax(1, family->uses_gpus ? fmin(16, cores) : cores));
	job.memory_gib = gpus ? gpus * gib + 2 : gib;
	job.cpu_units = hundredths(each_s * job.cores * cpu_part *
				   fmax(0.1, job.traits.cpu_utilization));
	job.gpu_units = hundredths(each_s * gpus *
				   fmax(0.1, job.traits.gpu_utilization));
	if (!gpus)
		job.phase_count = 0;
	for (uint32_t i = 1; i <= count; i++) {
		TEXT_FORMAT(job.id, "%s-%s-%02u", draft->common.workload_id,
			    role, i);
		draft->jobs[draft->count++] = job;
	}
}

static void divide(struct draft *draft)
{
	const char *role = draft->family->role;
	bool many = draft->gpus >= MANY_GPUS;

	switch (draft->family->shape) {
	case SHAPE_SINGLE:
		add_jobs(draft, role, 1, draft->gpus, 1);
		break;
	case SHAPE_DISTRIBUTED:
		draft->common.gang = true;
		add_jobs(draft, "launcher", 1, 0, 0.25);
		add_jobs(draft, role, draft->gpus, 1, 0.9);
		break;
	case SHAPE_PARAMETER_SERVER:
		draft->common.gang = true;
		add_jobs(draft, "ps", many ? 2 : 1, 0, 0.35);
		add_jobs(draft, role, draft->gpus, 1, 0.85);
		break;
	case SHAPE_SEARCH:
		add_jobs(draft, "controller", 1, 0, 0.10);
		add_jobs(draft, role,
			 2 + (uint32_t)pick(&draft->random, many ? 7 : 3), 1,
			 0.9);
		break;
	}
}

static void describe(struct generator *generator, const struct program *program,
		     struct draft *draft)
{
	const struct sim_family *family = draft->family;
	struct sim_job *common = &draft->common;
	struct random *own = &draft->random;
	bool longer =
		family->shape == SHAPE_DISTRIBUTED && draft->gpus >= MANY_GPUS;
	bool compute_bound = family->gpu_class == GPU_CLASS_COMPUTE ||
			     family->cpu_class == CPU_CLASS_COMPUTE;
	double usual_s;

	own->state = program->seed;
	TEXT_COPY(common->family, family->name);
	TEXT_FORMAT(common->name, "%s-%u", family->name, program->number);
	TEXT_FORMAT(common->user, "user%02zu",
		    1 + pick(own, generator->mix->users));
	common->traits = sim_traits_draw(own, family, draft->gpus);
	usual_s = log_normal(own, family->median_s * (longer ? 1.2 : 1),
			     family->duration_sigma);
	draft->duration_s = hundredths(sim_range_clamp(
		family->duration_s,
		log_normal(&generator->random, usual_s, RUN_SIGMA)));
	if (random_unit(&generator->random) < PERFORMANCE_SHARE ||
	    compute_bound)
		common->intent = INTENT_PERFORMANCE;
	if (random_unit(own) < PHASED_SHARE)
		add_phases(draft);
}

static int draw_workload(struct generator *generator, uint32_t number,
			 struct draft *draft, struct error *err)
{
	const struct sim_mix *mix = generator->mix;
	struct random *random = &generator->random;
	struct program program;

	generator->now_s -= log(1 - random_unit(random)) * mix->gap_s /
			    activity(mix->seed, generator->now_s);
	if (generator->now_s > SIM_MAX_TIME_S)
		return fail(err, "the trace would span over %g seconds",
			    SIM_MAX_TIME_S);
	*draft = (struct draft){ .common.submit_s =
					 hundredths(generator->now_s) };
	TEXT_FORMAT(draft->common.workload_id, "workload-%06u", number);
	draft->family =
		sim_family_draw(random, random_unit(random) < mix->gpu_share);
	if (draft->family->uses_gpus)
		draft->gpus = sim_gpus_draw(random);
	if (choose_program(generator, draft, &program, err) < 0)
		return -1;
	describe(generator, &program, draft);
	divide(draft);
	return 0;
}

int sim_generate(const struct sim_mix *mix, sim_workload_visitor *visit,
		 void *context, struct error *err)
{
	struct generator generator = { .mix = mix, .random = { mix->seed } };
	struct draft draft;
	int rc = 0;

	for (uint32_t i = 0; rc == 0 && i < mix->workloads; i++)
		rc = draw_workload(&generator, i + 1, &draft, err) < 0
			     ? -1
			     : visit(draft.jobs, draft.count, draft.duration_s,
				     context, err);
	for (size_t family = 0; family < SIM_FAMILY_COUNT; family++)
		for (size_t gpus = 0; gpus <= MOST_GPUS; gpus++)
			free(generator.shelves[family][gpus].programs);
	return rc;
}
