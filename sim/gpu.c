#include "sim/gpu.h"

#include <math.h>

#include "util/clock.h"

/* The sums are kept in hundredths, so that a reading loses no precision. */
#define TICKS_PER_MS 100

static void work_one_tick(struct sim_gpu *gpu)
{
	const struct sim_load *load = &gpu->load;
	struct random slot = { gpu->now_ms / SIM_SPIKE_MS };
	bool spike = random_unit(&slot) < load->spike_share;

	gpu->power_w =
		(spike ? load->spike_w : load->power_w) *
		random_between(&gpu->random, 1 - SIM_RIPPLE, 1 + SIM_RIPPLE);
	gpu->energy_j += gpu->power_w * SIM_TICK_S;
	gpu->busy_sum += load->sm_pct;
	gpu->memory_sum += load->dram_pct;
	gpu->work_left_s -= load->speed * SIM_TICK_S;
	gpu->busy = true;
	gpu->now_ms++;
}

void sim_gpu_advance(struct sim_gpu *gpu, uint64_t to_ms)
{
	while (gpu->now_ms < to_ms && gpu->now_ms < gpu->load_until_ms &&
	       gpu->work_left_s > 0)
		work_one_tick(gpu);
	if (gpu->now_ms < to_ms) {
		gpu->power_w = gpu->idle_w;
		gpu->energy_j += gpu->idle_w * (double)(to_ms - gpu->now_ms) *
				 SIM_TICK_S;
		gpu->busy = false;
		gpu->now_ms = to_ms;
	}
}

static struct counter as_counter(double sum)
{
	return (struct counter){ (uint64_t)llround(sum * TICKS_PER_MS), 64 };
}

void sim_gpu_read(const struct sim_gpu *gpu, struct reading *reading)
{
	*reading = (struct reading){
		.time_ns = gpu->now_ms * NS_PER_MS,
		.firmware_time = true,
		.energy_j = gpu->energy_j,
		.power_w = gpu->power_w,
		.busy_pct = gpu->busy ? gpu->load.sm_pct : 0,
		.memory_pct = gpu->busy ? gpu->load.dram_pct : 0,
		.busy_sum = as_counter(gpu->busy_sum),
		.memory_sum = as_counter(gpu->memory_sum),
		.ticks = { gpu->now_ms * TICKS_PER_MS, 64 },
		.clock_mhz = gpu->cap_mhz,
	};
}
