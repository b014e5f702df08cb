#include "sim/supply.h"

#include <math.h>
#include <string.h>

#include "sim/physics.h"

#define FIRST_STEP_S 0.25
/* No phase draws more than this of a GPU's TDP. */
#define HIGHEST_RATIO 2

void sim_supply_start(struct sim_supply *supply,
		      const struct sim_hardware *hardware, uint32_t nodes)
{
	const struct sim_cpu *cpu = &hardware->cpu;
	double gpus = (double)nodes * hardware->gpu.count;

	memset(supply, 0, sizeof(*supply));
	supply->hardware = hardware;
	supply->cpu_w = supply->averaged_cpu_w = nodes * cpu->idle_w;
	supply->gpu_w = supply->averaged_gpu_w = gpus * hardware->gpu.idle_w;
	supply->step_s = FIRST_STEP_S;
	supply->level_w = (nodes * (cpu->idle_w + cpu->dynamic_w) +
			   gpus * hardware->gpu.tdp_w * HIGHEST_RATIO) /
			  SUPPLY_LEVELS;
}

static void halve_series(struct sim_supply *supply)
{
	double *series_j = supply->series_j;

	for (size_t i = 0; i < SUPPLY_SERIES_STEPS; i++)
		series_j[i] = i < SUPPLY_SERIES_STEPS / 2
				      ? series_j[2 * i] + series_j[2 * i + 1]
				      : 0;
	supply->step_s *= 2;
}

static void extend_series(struct sim_supply *supply, double power_w,
			  double to_s)
{
	while (to_s > supply->step_s * SUPPLY_SERIES_STEPS)
		halve_series(supply);
	for (double from_s = supply->now_s; from_s < to_s;) {
		size_t step = (size_t)(from_s / supply->step_s);
		double end_s = fmin(to_s, (double)(step + 1) * supply->step_s);

		supply->series_j[step] += power_w * (end_s - from_s);
		from_s = end_s;
	}
}

void sim_supply_advance(struct sim_supply *supply, double now_s)
{
	const struct sim_hardware *hardware = supply->hardware;
	double elapsed_s = now_s - supply->now_s;
	double power_w = supply->cpu_w + supply->gpu_w;
	double level = fmin(power_w / supply->level_w, SUPPLY_LEVELS - 1);

	if (elapsed_s <= 0)
		return;
	supply->energy_j += power_w * elapsed_s;
	supply->time_at_level_s[(size_t)level] += elapsed_s;
	extend_series(supply, power_w, now_s);
	supply->averaged_cpu_w =
		sim_lag(supply->averaged_cpu_w, supply->cpu_w, elapsed_s,
			hardware->cpu_heat.sensor_window_s);
	supply->averaged_gpu_w =
		sim_lag(supply->averaged_gpu_w, supply->gpu_w, elapsed_s,
			hardware->gpu_heat.sensor_window_s);
	supply->peak_w = fmax(supply->peak_w, power_w);
	supply->peak_spike_w =
		fmax(supply->peak_spike_w, power_w + supply->spike_w);
	supply->peak_averaged_w =
		fmax(supply->peak_averaged_w,
		     supply->averaged_cpu_w + supply->averaged_gpu_w);
	supply->now_s = now_s;
}

double sim_supply_percentile_w(const struct sim_supply *supply, double share)
{
	double left_s = share * supply->now_s;
	size_t level = 0;

	while (level < SUPPLY_LEVELS && left_s > 0)
		left_s -= supply->time_at_level_s[level++];
	return fmin(supply->peak_w, (double)level * supply->level_w);
}

double sim_supply_step_w(const struct sim_supply *supply, size_t step)
{
	double span_s = fmin(supply->step_s,
			     supply->now_s - (double)step * supply->step_s);

	return span_s > 0 ? supply->series_j[step] / span_s : NAN;
}
