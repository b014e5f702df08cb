#include "sim/node.h"

#include <math.h>

struct sim_node sim_node_idle(const struct sim_hardware *hardware)
{
	return (struct sim_node){
		.clock = 1,
		.fair_share = 1,
		.power_w = hardware->cpu.idle_w,
		.temperature_c = sim_equilibrium_c(&hardware->cpu_heat,
						   hardware->ambient_c,
						   hardware->cpu.idle_w),
	};
}

void sim_node_admit(struct sim_node *node, struct sim_tenant *tenant)
{
	tenant->next = node->tenants;
	node->tenants = tenant;
}

static void charge(const struct sim_node *node, const struct sim_tenant *tenant,
		   double now_s)
{
	*tenant->host_energy_j += tenant->host_w * (now_s - node->updated_s);
}

void sim_node_evict(struct sim_node *node, const struct sim_tenant *tenant,
		    double now_s)
{
	struct sim_tenant **link = &node->tenants;

	charge(node, tenant, now_s);
	while (*link != tenant)
		link = &(*link)->next;
	*link = tenant->next;
}

/* A job keeps its cores busy to its end, even when it only feeds its GPUs. */
static struct sim_demand aggregate(const struct sim_node *node,
				   const struct sim_cpu *cpu)
{
	struct sim_demand demand = { 0 };
	double cores = 0;

	for (const struct sim_tenant *t = node->tenants; t; t = t->next)
		cores += t->job->cores;
	for (const struct sim_tenant *t = node->tenants; t; t = t->next) {
		const struct sim_traits *traits = &t->job->traits;
		double weight = t->job->cores / cores;

		demand.utilization +=
			t->job->cores * traits->cpu_utilization / cpu->cores;
		demand.memory_intensity += weight * traits->memory_intensity;
		demand.io_intensity += weight * traits->io_intensity;
	}
	demand.utilization = fmin(1, demand.utilization);
	return demand;
}

static double fair_share(const struct sim_node *node, const struct sim_cpu *cpu)
{
	double cores = 0;

	for (const struct sim_tenant *t = node->tenants; t; t = t->next)
		if (t->cpu_left_s > 0)
			cores += t->job->cores;
	return cpu->cores / fmax(cores, cpu->cores);
}

static void apportion(const struct sim_node *node,
		      const struct sim_hardware *hardware)
{
	double occupied = 0;

	for (const struct sim_tenant *t = node->tenants; t; t = t->next)
		occupied += sim_footprint(t->job, hardware);
	for (struct sim_tenant *t = node->tenants; t; t = t->next)
		t->host_w = node->power_w * sim_footprint(t->job, hardware) /
			    fmax(1, occupied);
}

bool sim_node_update(struct sim_node *node, const struct sim_hardware *hardware,
		     struct sim_supply *supply, double *due_s)
{
	const struct sim_heat *heat = &hardware->cpu_heat;
	const struct sim_cpu *cpu = &hardware->cpu;
	const struct sim_node before = *node;
	struct sim_demand demand = aggregate(node, cpu);
	double now_s = supply->now_s;

	for (const struct sim_tenant *t = node->tenants; t; t = t->next)
		charge(node, t, now_s);
	node->temperature_c = sim_lag(
		node->temperature_c,
		sim_equilibrium_c(heat, hardware->ambient_c, node->power_w),
		now_s - node->updated_s, heat->settling_s);
	node->updated_s = now_s;
	node->clock = sim_cpu_clock(&demand, hardware);
	node->throttle = sim_throttle(heat, node->temperature_c);
	node->fair_share = fair_share(node, cpu);
	node->power_w =
		sim_cpu_power_w(&demand, cpu, node->clock, node->throttle);
	supply->cpu_w += node->power_w - before.power_w;
	apportion(node, hardware);
	*due_s = now_s +
		 sim_heat_step_s(heat, node->temperature_c,
				 sim_equilibrium_c(heat, hardware->ambient_c,
						   node->power_w),
				 cpu->dynamic_w);
	return node->clock != before.clock ||
	       node->throttle != before.throttle ||
	       node->fair_share != before.fair_share;
}
