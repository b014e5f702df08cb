/* What a simulation is given, and what comes of it. */
#ifndef MINOS_SIM_SCENARIO_H
#define MINOS_SIM_SCENARIO_H

#include "policy/policy.h"
#include "sim/gangs.h"
#include "sim/supply.h"

struct sim_scenario {
	const struct sim_gangs *gangs;
	struct sim_hardware hardware;
	uint32_t nodes;
	double oversubscription; /* cores that may be asked for, for each core
				  */
	uint64_t seed;

	struct goal goal;
	bool spare_performance; /* jobs of that intent run without Minos */
	const struct workload_set *references;
	double bin_width;
	double min_runtime_s;	     /* shorter runs teach nothing */
	double probe_s;		     /* the guard's */
	uint32_t most_guarded_nodes; /* 0 for no guard */
};

/* How one gang fared. */
struct sim_result {
	bool rejected; /* it is larger than the cluster, and the rest is 0 */
	uint32_t nodes;
	double start_s;
	double end_s;
	double gpu_energy_j;
	double host_energy_j;	       /* its share of its nodes' */
	uint32_t cap_mhz;	       /* as it started; 0 for none */
	uint32_t moves;		       /* of its cap, by the guard */
	double predicted_slowdown_pct; /* or NAN */
	double power_ratio; /* the goal's percentile; NAN without spikes */
};

struct sim_outcome {
	struct sim_supply supply;
	struct sim_result results[]; /* one for each gang */
};

/* With an idle supply, for free(); NULL if memory is short. */
struct sim_outcome *sim_outcome_new(const struct sim_scenario *scenario);

/* Runs an unused supply through the results, each at its mean power. */
int sim_outcome_meter(struct sim_outcome *outcome,
		      const struct sim_scenario *scenario, struct error *err);

/* How many of a node's GPUs JOB holds: never more than there are. */
uint32_t sim_gpus_held(const struct sim_job *job,
		       const struct sim_hardware *hardware);

/* The part of a node that JOB asks for: of its cores or its GPUs, if more. */
double sim_footprint(const struct sim_job *job,
		     const struct sim_hardware *hardware);

#endif
