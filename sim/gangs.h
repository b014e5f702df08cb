/* A trace as Slurm would see it: a gang, or a job alone, is one allocation. */
#ifndef MINOS_SIM_GANGS_H
#define MINOS_SIM_GANGS_H

#include "sim/trace.h"

struct sim_gang {
	const struct sim_job *const *jobs;
	size_t count;
	/* Each runs on one node: a job, or its share if it spans several. */
	const struct sim_job *const *parts;
	size_t part_count;
	const struct sim_job *leader; /* the job with the longest GPU work */
	double submit_s;	      /* of its last job */
	double cpu_s;		      /* the longest work, at full speed */
	double gpu_s;
	uint32_t gpus;
	/* From 0. The same for the gangs that Minos takes for one workload. */
	size_t program;
};

struct sim_gangs {
	struct sim_gang *items; /* by time of submission */
	size_t count;
	size_t program_count;
	const struct sim_job **jobs;
	size_t job_count;
	const struct sim_job **parts;
	struct sim_job *shares;
};

/* TRACE must outlive GANGS. Clear them afterwards, also on failure. */
int sim_gangs_form(const struct sim_trace *trace, struct sim_gangs *gangs,
		   struct error *err);
void sim_gangs_clear(struct sim_gangs *gangs);

#endif
