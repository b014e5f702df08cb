#include "sim/gangs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define JOB_POINTER_SIZE sizeof(const struct sim_job *)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static const char *gang_name(const struct sim_job *job)
{
	return job->gang ? job->workload_id : "";
}

/* Every order ends in the trace's own, so that qsort's does not matter. */
static int by_gang(const void *left, const void *right)
{
	const struct sim_job *a = *(const struct sim_job *const *)left;
	const struct sim_job *b = *(const struct sim_job *const *)right;
	int order = strcmp(gang_name(a), gang_name(b));

	return order ? order : COMPARE(a, b);
}

static int by_program(const void *left, const void *right)
{
	return COMPARE(((const struct sim_gang *)left)->program,
		       ((const struct sim_gang *)right)->program);
}

static int by_submission(const void *left, const void *right)
{
	const struct sim_gang *a = left;
	const struct sim_gang *b = right;
	int order = COMPARE(a->submit_s, b->submit_s);

	return order ? order : COMPARE(a->jobs[0], b->jobs[0]);
}

/* The gang of the first of the LEFT jobs, with a hash for its program. */
static struct sim_gang gather(const struct sim_job *const *jobs, size_t left)
{
	struct sim_gang gang = { .jobs = jobs, .leader = jobs[0] };
	const char *name = gang_name(jobs[0]);

	do {
		const struct sim_job *job = jobs[gang.count++];

		gang.submit_s = fmax(gang.submit_s, job->submit_s);
		gang.cpu_s = fmax(gang.cpu_s, job->cpu_units / job->cores);
		gang.gpus += job->gpus;
		if (job->gpu_units > gang.gpu_s * job->gpus) {
			gang.gpu_s = job->gpu_units / job->gpus;
			gang.leader = job;
		}
	} while (gang.count < left && name[0] &&
		 strcmp(name, gang_name(jobs[gang.count])) == 0);
	gang.program = text_hash(sim_job_identity(gang.leader), &gang.gpus,
				 sizeof(gang.gpus));
	return gang;
}

static void number_programs(struct sim_gangs *gangs)
{
	size_t previous = 0;

	qsort(gangs->items, gangs->count, sizeof(*gangs->items), by_program);
	for (size_t i = 0; i < gangs->count; i++) {
		struct sim_gang *gang = &gangs->items[i];

		gangs->program_count += i == 0 || gang->program != previous;
		previous = gang->program;
		gang->program = gangs->program_count - 1;
	}
}

static struct sim_job share_of(const struct sim_job *job, uint32_t gpus)
{
	struct sim_job share = *job;

	share.cores /= job->nodes;
	share.cpu_units /= job->nodes;
	share.gpus = gpus;
	share.gpu_units = gpus ? job->gpu_units * gpus / job->gpus : 0;
	return share;
}

/* Returns how many PARTS it set. SHARES has room for two. */
static size_t divide(const struct sim_job *job, const struct sim_job **parts,
		     struct sim_job *shares)
{
	shares[0] = share_of(job, job->gpus / job->nodes);
	shares[1] =
		share_of(job, shares[0].gpus + (job->gpus % job->nodes > 0));
	for (uint32_t node = 0; node < job->nodes; node++)
		parts[node] = &shares[node < job->gpus % job->nodes];
	return job->nodes;
}

static int list_parts(struct sim_gangs *gangs, struct error *err)
{
	size_t parts = gangs->job_count;
	size_t shares = 0;

	for (size_t i = 0; i < gangs->job_count; i++)
		if (gangs->jobs[i]->nodes > 1) {
			parts += gangs->jobs[i]->nodes - 1;
			shares += 2;
		}
	gangs->parts = calloc(parts + 1, JOB_POINTER_SIZE);
	gangs->shares = calloc(shares + 1, sizeof(*gangs->shares));
	if (!gangs->parts || !gangs->shares)
		return fail_memory(err);
	parts = shares = 0;
	for (size_t i = 0; i < gangs->count; i++) {
		struct sim_gang *gang = &gangs->items[i];
		size_t first = parts;

		for (size_t j = 0; j < gang->count; j++)
			if (gang->jobs[j]->nodes > 1) {
				parts += divide(gang->jobs[j],
						&gangs->parts[parts],
						&gangs->shares[shares]);
				shares += 2;
			} else {
				gangs->parts[parts++] = gang->jobs[j];
			}
		gang->parts = &gangs->parts[first];
		gang->part_count = parts - first;
	}
	return 0;
}

int sim_gangs_form(const struct sim_trace *trace, struct sim_gangs *gangs,
		   struct error *err)
{
	*gangs = (struct sim_gangs){
		.items = calloc(trace->count, sizeof(*gangs->items)),
		.jobs = calloc(trace->count, JOB_POINTER_SIZE),
		.job_count = trace->count,
	};
	if (!gangs->items || !gangs->jobs)
		return fail_memory(err);
	for (size_t i = 0; i < trace->count; i++)
		gangs->jobs[i] = &trace->jobs[i];
	qsort(gangs->jobs, trace->count, JOB_POINTER_SIZE, by_gang);
	for (size_t i = 0; i < trace->count;
	     i += gangs->items[gangs->count++].count)
		gangs->items[gangs->count] =
			gather(&gangs->jobs[i], trace->count - i);
	number_programs(gangs);
	qsort(gangs->items, gangs->count, sizeof(*gangs->items), by_submission);
	return list_parts(gangs, err);
}

void sim_gangs_clear(struct sim_gangs *gangs)
{
	free(gangs->items);
	free(gangs->jobs);
	free(gangs->parts);
	free(gangs->shares);
	*gangs = (struct sim_gangs){ 0 };
}
