/* A simulated node's CPUs, which the jobs on it share. */
#ifndef MINOS_SIM_NODE_H
#define MINOS_SIM_NODE_H

#include "sim/agenda.h"
#include "sim/scenario.h"

/* A job, as its node sees it. */
struct sim_tenant {
	struct sim_tenant *next;
	const struct sim_job *job;
	struct sim_run *run; /* only for the node's owner */
	double cpu_left_s;
	double host_w;	       /* its share of the node's power */
	double *host_energy_j; /* to which that is charged */
};

struct sim_node {
	struct alarm alarm;
	struct sim_tenant *tenants;
	/* What its jobs' speeds depend on; each is a fraction. */
	double clock;
	double throttle;
	double fair_share;

	double updated_s;
	double power_w;
	double temperature_c;
};

struct sim_node sim_node_idle(const struct sim_hardware *hardware);

void sim_node_admit(struct sim_node *node, struct sim_tenant *tenant);

/* Charges the tenant up to NOW_S first. */
void sim_node_evict(struct sim_node *node, const struct sim_tenant *tenant,
		    double now_s);

/*
 * Brings NODE to the supply's present, after any change among its tenants.
 * Returns whether their speeds have changed. *DUE_S is when heat next calls for
 * this, or infinite.
 */
bool sim_node_update(struct sim_node *node, const struct sim_hardware *hardware,
		     struct sim_supply *supply, double *due_s);

#endif
