#include "sim/families.h"

#include <math.h>

#define HOUR_S 3600.0
#define DAY_S (24 * HOUR_S)

const struct sim_family sim_families[SIM_FAMILY_COUNT] = {
	{
		.name = "debug_eval",
		.role = "worker",
		.shape = SHAPE_SINGLE,
		.uses_gpus = true,
		.share = 0.45,
		.cpu_class = CPU_CLASS_MIXED,
		.gpu_class = GPU_CLASS_MEMORY,
		.median_s = 206,
		.duration_sigma = 1.0,
		.duration_s = { 30, 1000 },
		.cpu_utilization = { 0.20, 0.40 },
		.memory_intensity = { 0.55, 0.85 },
		.io_intensity = { 0.05, 0.20 },
		.cpu_feed = { 0.15, 0.35 },
		.gpu_utilization_shift = -0.1,
		.median_cores = 2,
		.median_gib = 4,
		.size_sigma = 0.35,
	},
	{
		.name = "single_gpu_training",
		.role = "worker",
		.shape = SHAPE_SINGLE,
		.uses_gpus = true,
		.share = 0.25,
		.cpu_class = CPU_CLASS_MIXED,
		.gpu_class = GPU_CLASS_COMPUTE,
		.median_s = 7200,
		.duration_sigma = 1.0,
		.duration_s = { 900, 7 * DAY_S },
		.cpu_utilization = { 0.20, 0.45 },
		.memory_intensity = { 0.30, 0.60 },
		.io_intensity = { 0.05, 0.25 },
		.cpu_feed = { 0.25, 0.55 },
		.median_cores = 4,
		.median_gib = 10,
		.size_sigma = 0.35,
	},
	{
		.name = "distributed_training",
		.role = "worker",
		.shape = SHAPE_DISTRIBUTED,
		.uses_gpus = true,
		.share = 0.14,
		.cpu_class = CPU_CLASS_MIXED,
		.gpu_class = GPU_CLASS_COMPUTE,
		.median_s = 14400,
		.duration_sigma = 1.2,
		.duration_s = { 1200, 14 * DAY_S },
		.cpu_utilization = { 0.15, 0.35 },
		.memory_intensity = { 0.45, 0.75 },
		.io_intensity = { 0.05, 0.25 },
		.cpu_feed = { 0.35, 0.70 },
		.gpu_utilization_shift = -0.08,
		.median_cores = 4,
		.median_gib = 12,
		.size_sigma = 0.35,
	},
	{
		.name = "parameter_server_training",
		.role = "worker",
		.shape = SHAPE_PARAMETER_SERVER,
		.uses_gpus = true,
		.share = 0.07,
		.cpu_class = CPU_CLASS_MEMORY,
		.gpu_class = GPU_CLASS_COMPUTE,
		.median_s = 10800,
		.duration_sigma = 1.1,
		.duration_s = { 900, 7 * DAY_S },
		.cpu_utilization = { 0.20, 0.40 },
		.memory_intensity = { 0.70, 0.92 },
		.io_intensity = { 0.05, 0.25 },
		.cpu_feed = { 0.40, 0.75 },
		.gpu_utilization_shift = -0.1,
		.median_cores = 5,
		.median_gib = 14,
		.size_sigma = 0.35,
	},
	{
		.name = "hpo_experiment",
		.role = "trial",
		.shape = SHAPE_SEARCH,
		.uses_gpus = true,
		.share = 0.09,
		.cpu_class = CPU_CLASS_MIXED,
		.gpu_class = GPU_CLASS_MIXED,
		.median_s = 7200,
		.duration_sigma = 1.0,
		.duration_s = { 1200, 3 * DAY_S },
		.cpu_utilization = { 0.15, 0.35 },
		.memory_intensity = { 0.35, 0.70 },
		.io_intensity = { 0.05, 0.25 },
		.cpu_feed = { 0.20, 0.45 },
		.gpu_utilization_shift = -0.05,
		.median_cores = 2,
		.median_gib = 6,
		.size_sigma = 0.35,
	},
	{
		.name = "cpu_preprocess",
		.role = "preprocess",
		.shape = SHAPE_SINGLE,
		.share = 0.75,
		.cpu_class = CPU_CLASS_MEMORY,
		.median_s = 900,
		.duration_sigma = 0.8,
		.duration_s = { 120, 8 * HOUR_S },
		.cpu_utilization = { 0.50, 0.75 },
		.memory_intensity = { 0.70, 0.92 },
		.io_intensity = { 0.10, 0.30 },
		.median_cores = 16,
		.median_gib = 6,
		.size_sigma = 0.45,
	},
	{
		.name = "cpu_analytics",
		.role = "analytics",
		.shape = SHAPE_SINGLE,
		.share = 0.25,
		.cpu_class = CPU_CLASS_COMPUTE,
		.median_s = 1800,
		.duration_sigma = 0.9,
		.duration_s = { 300, DAY_S },
		.cpu_utilization = { 0.75, 0.95 },
		.memory_intensity = { 0.20, 0.45 },
		.io_intensity = { 0.05, 0.25 },
		.median_cores = 32,
		.median_gib = 10,
		.size_sigma = 0.5,
	},
};

/* The last is never drawn; it gives the utilization of anything larger. */
static const struct size {
	uint32_t gpus;
	double probability;
	double utilization;
	double spread;
} sizes[] = {
	{ 1, 0.80, 0.5238, 0.12 },	 { 2, 0.10, 0.50, 0.12 },
	{ 4, 0.07, 0.4518, 0.16 },	 { 8, 0.03, 0.5899, 0.16 },
	{ UINT32_MAX, 0, 0.4039, 0.16 },
};

double sim_range_at(struct sim_range range, double fraction)
{
	return range.low + fraction * (range.high - range.low);
}

double sim_range_clamp(struct sim_range range, double value)
{
	return fmin(range.high, fmax(range.low, value));
}

const struct sim_family *sim_family_draw(struct random *random, bool uses_gpus)
{
	const struct sim_family *drawn = sim_families;
	double lot = random_unit(random);

	for (size_t i = 0; i < SIM_FAMILY_COUNT && lot >= 0; i++)
		if (sim_families[i].uses_gpus == uses_gpus) {
			drawn = &sim_families[i];
			lot -= drawn->share;
		}
	return drawn;
}

uint32_t sim_gpus_draw(struct random *random)
{
	const struct size *size = sizes;
	double lot = random_unit(random);

	while ((lot -= size->probability) >= 0 && size[1].probability > 0)
		size++;
	return size->gpus;
}

/* To four places, which keeps traces short. */
static double draw(struct random *random, struct sim_range range)
{
	return round(1e4 * sim_range_at(range, random_unit(random))) / 1e4;
}

struct sim_traits sim_traits_draw(struct random *random,
				  const struct sim_family *family,
				  uint32_t gpus)
{
	struct sim_traits traits = { .cpu_class = family->cpu_class,
				     .gpu_class = family->gpu_class };
	const struct size *size = sizes;
	double mean;

	while (size->gpus < gpus)
		size++;
	mean = size->utilization + family->gpu_utilization_shift;
	traits.cpu_utilization = draw(random, family->cpu_utilization);
	traits.memory_intensity = draw(random, family->memory_intensity);
	traits.io_intensity = draw(random, family->io_intensity);
	traits.cpu_feed = draw(random, family->cpu_feed);
	if (gpus)
		traits.gpu_utilization =
			draw(random, (struct sim_range){ mean - size->spread,
							 mean + size->spread });
	return traits;
}
