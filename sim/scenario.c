#include "sim/scenario.h"

#include <math.h>
#include <stdlib.h>

/* A change in what the cluster draws. */
struct edge {
	double at_s;
	double cpu_w;
	double gpu_w;
};

struct sim_outcome *sim_outcome_new(const struct sim_scenario *scenario)
{
	struct sim_outcome *outcome =
		calloc(1, sizeof(*outcome) + scenario->gangs->count *
						     sizeof(*outcome->results));

	if (outcome)
		sim_supply_start(&outcome->supply, &scenario->hardware,
				 scenario->nodes);
	return outcome;
}

static int by_time(const void *left, const void *right)
{
	double a = ((const struct edge *)left)->at_s;
	double b = ((const struct edge *)right)->at_s;

	return (a > b) - (a < b);
}

/* What a gang draws beyond what its part of the cluster would draw idle. */
static struct edge rise(const struct sim_hardware *hardware,
			const struct sim_gang *gang,
			const struct sim_result *result)
{
	double runtime_s = result->end_s - result->start_s;
	struct edge edge = { result->start_s, result->host_energy_j / runtime_s,
			     result->gpu_energy_j / runtime_s };

	for (size_t i = 0; i < gang->part_count; i++) {
		edge.cpu_w -= hardware->cpu.idle_w *
			      fmin(1, sim_footprint(gang->parts[i], hardware));
		edge.gpu_w -= hardware->gpu.idle_w *
			      sim_gpus_held(gang->parts[i], hardware);
	}
	return (struct edge){ edge.at_s, fmax(0, edge.cpu_w),
			      fmax(0, edge.gpu_w) };
}

int sim_outcome_meter(struct sim_outcome *outcome,
		      const struct sim_scenario *scenario, struct error *err)
{
	const struct sim_gangs *gangs = scenario->gangs;
	struct edge *edges = calloc(2 * gangs->count, sizeof(*edges));
	size_t count = 0;

	if (!edges)
		return fail_memory(err);
	for (size_t i = 0; i < gangs->count; i++) {
		const struct sim_result *result = &outcome->results[i];
		struct edge up;

		if (result->end_s <= result->start_s)
			continue;
		up = rise(&scenario->hardware, &gangs->items[i], result);
		edges[count++] = up;
		edges[count++] =
			(struct edge){ result->end_s, -up.cpu_w, -up.gpu_w };
	}
	qsort(edges, count, sizeof(*edges), by_time);
	for (size_t i = 0; i < count; i++) {
		sim_supply_advance(&outcome->supply, edges[i].at_s);
		outcome->supply.cpu_w += edges[i].cpu_w;
		outcome->supply.gpu_w += edges[i].gpu_w;
	}
	outcome->supply.peak_spike_w = NAN;
	free(edges);
	return 0;
}

uint32_t sim_gpus_held(const struct sim_job *job,
		       const struct sim_hardware *hardware)
{
	return job->gpus < hardware->gpu.count ? job->gpus
					       : hardware->gpu.count;
}

double sim_footprint(const struct sim_job *job,
		     const struct sim_hardware *hardware)
{
	return fmax(job->cores / hardware->cpu.cores,
		    (double)job->gpus / hardware->gpu.count);
}
