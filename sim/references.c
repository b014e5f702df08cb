#include "sim/references.h"

#include <math.h>
#include <stdlib.h>

#include "policy/observe.h"
#include "sim/response.h"
#include "util/array.h"
#include "util/text.h"

#define WORK_S 100

static const double shares_of_top[] = { 1, 0.9, 0.8, 0.7, 0.6 };

static int run_at(const struct sim_phase *kind,
		  const struct simulated_settings *gpu, uint32_t clock_mhz,
		  struct workload *workload, struct error *err)
{
	struct sim_load load = sim_phase_load(kind, gpu, clock_mhz);
	double runtime_s = WORK_S / load.speed;
	struct stint stint = { .clock_mhz = clock_mhz,
			       .duration_s = runtime_s,
			       .gpu_s = runtime_s,
			       .energy_j =
				       runtime_s * sim_load_power_w(&load) };

	sim_load_profile(&load, gpu->tdp_w, runtime_s, &stint.profile);
	return workload_observe(
		workload,
		&(struct observation){ .tdp_w = gpu->tdp_w,
				       .min_mhz = gpu->min_mhz,
				       .top_mhz = gpu->top_mhz,
				       .outcome = OUTCOME_COMPLETED,
				       .runtime_s = runtime_s,
				       .stints = &stint,
				       .stint_count = 1 },
		err);
}

int sim_references_sweep(const struct simulated_settings *gpu,
			 struct workload_set *set, struct error *err)
{
	*set = (struct workload_set){
		calloc(SIM_KIND_COUNT, sizeof(*set->items)), 0
	};
	if (!set->items)
		return fail_memory(err);
	for (size_t kind = 0; kind < SIM_KIND_COUNT; kind++) {
		struct workload *workload = &set->items[set->count++];

		workload_init(workload, set->count);
		TEXT_COPY(workload->name, sim_kind_names[kind]);
		workload->is_reference = workload->simulated = true;
		for (size_t i = 0; i < ARRAY_LENGTH(shares_of_top); i++) {
			double clock_mhz =
				fmax(gpu->min_mhz,
				     round(shares_of_top[i] * gpu->top_mhz));

			if (run_at(&sim_kinds[kind], gpu, (uint32_t)clock_mhz,
				   workload, err) < 0)
				return -1;
		}
	}
	return 0;
}
