/* Seven families of workload, with the priors of Joulie's generator. */
#ifndef MINOS_SIM_FAMILIES_H
#define MINOS_SIM_FAMILIES_H

#include "sim/physics.h"

#include "util/random.h"

#define SIM_FAMILY_COUNT 7

struct sim_range {
	double low;
	double high;
};

/* How a workload divides into jobs. */
enum sim_shape {
	SHAPE_SINGLE,
	SHAPE_DISTRIBUTED,
	SHAPE_PARAMETER_SERVER,
	SHAPE_SEARCH,
};

struct sim_family {
	const char *name;
	const char *role; /* of the jobs that do its main work */
	enum sim_shape shape;
	bool uses_gpus;
	double share; /* of the families that use GPUs, or of those that don't
		       */
	enum cpu_class cpu_class;
	enum gpu_class gpu_class;
	double median_s;
	double duration_sigma;
	struct sim_range duration_s;
	struct sim_range cpu_utilization;
	struct sim_range memory_intensity;
	struct sim_range io_intensity;
	struct sim_range cpu_feed;
	double gpu_utilization_shift;
	double median_cores;
	double median_gib; /* for each GPU, if it uses them */
	double size_sigma;
};

extern const struct sim_family sim_families[SIM_FAMILY_COUNT];

const struct sim_family *sim_family_draw(struct random *random, bool uses_gpus);

/* How many GPUs a workload has in all. */
uint32_t sim_gpus_draw(struct random *random);

struct sim_traits sim_traits_draw(struct random *random,
				  const struct sim_family *family,
				  uint32_t gpus);

/* The value that is FRACTION of the way through RANGE. */
double sim_range_at(struct sim_range range, double fraction);

double sim_range_clamp(struct sim_range range, double value);

#endif
