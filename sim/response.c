#include "sim/response.h"

#include <math.h>
#include <string.h>

#include "util/text.h"

/* Voltage falls with the clock over most of the range, so power falls faster.
 */
#define POWER_EXPONENT 2.2
/* Memory draws the same at any core clock: this share of the rest, when full.
 */
#define MEMORY_POWER_SHARE 0.6

static const char *const kind_names[] = { "compute", "hybrid", "memory",
					  "light", NULL };
static const struct sim_phase kinds[] = {
	{ 1, 0.50, 85, 10, 1.00, 1.55, 0.30 },
	{ 1, 0.20, 50, 35, 0.85, 1.35, 0.15 },
	{ 1, 0.02, 15, 60, 0.70, 0.95, 0.05 },
	{ 1, 0.10, 8, 1, 0.35, 0.45, 0.02 },
};

static const struct field phase_fields[] = {
	FIELD_RANGE(struct sim_phase, work_s, 0.001, 1e7),
	FIELD_RANGE(struct sim_phase, clock_share, 0, 1),
	FIELD_RANGE(struct sim_phase, sm_pct, 0, 100),
	FIELD_RANGE(struct sim_phase, dram_pct, 0, 100),
	FIELD_RANGE(struct sim_phase, power_ratio, 0.05, 2),
	FIELD_RANGE(struct sim_phase, spike_ratio, 0.05, 2),
	FIELD_RANGE(struct sim_phase, spike_share, 0, 1),
	FIELD_END,
};

int sim_phase_parse(const char *text, void *phase, struct error *err)
{
	static const struct field kind_field = { .type = FIELD_TYPE_ENUM,
						 .names = kind_names };
	char item[64];
	int kind;

	text_list_next(&text, item, sizeof(item));
	if (field_parse(&kind_field, &kind, item, err) < 0)
		return -1;
	*(struct sim_phase *)phase = kinds[kind];
	while (text_list_next(&text, item, sizeof(item))) {
		char *value = item;
		const struct field *field =
			field_find(phase_fields, strsep(&value, "="));

		if (!field || !value)
			return fail(err,
				    "'%s' is not a setting of a phase, as in "
				    "work_s=3",
				    item);
		if (field_parse(field, phase, value, err) < 0)
			return fail_wrap(err, "%s", item);
	}
	return 0;
}

static double scale_power(double top_w, double dram_pct,
			  const struct simulated_settings *hardware,
			  double clock_ratio)
{
	double fixed_share = MEMORY_POWER_SHARE * dram_pct / 100;
	double dynamic_w = fmax(0, top_w - hardware->idle_w);

	return hardware->idle_w +
	       dynamic_w *
		       (fixed_share +
			(1 - fixed_share) * pow(clock_ratio, POWER_EXPONENT));
}

struct sim_load sim_phase_load(const struct sim_phase *phase,
			       const struct simulated_settings *hardware,
			       uint32_t clock_mhz)
{
	double clock_ratio = (double)clock_mhz / hardware->top_mhz;
	double speed = 1 / (1 + phase->clock_share * (1 / clock_ratio - 1));

	return (struct sim_load){
		.speed = speed,
		.power_w = scale_power(phase->power_ratio * hardware->tdp_w,
				       phase->dram_pct, hardware, clock_ratio),
		/* The same operations and bytes, spread over a longer time. */
		.sm_pct = fmin(100, phase->sm_pct * speed / clock_ratio),
		.dram_pct = phase->dram_pct * speed,
		.spike_share = phase->spike_share,
		.spike_w = scale_power(phase->spike_ratio * hardware->tdp_w,
				       phase->dram_pct, hardware, clock_ratio),
	};
}

static double blend(double low, double high, double weight)
{
	return low + weight * (high - low);
}

struct sim_load sim_replay_load(const struct workload *workload,
				const struct simulated_settings *hardware,
				uint32_t clock_mhz)
{
	const struct curve_point *top =
		&workload->points[workload->point_count - 1];
	const struct curve_point *high = workload->points;
	const struct curve_point *low;
	double weight = 1;
	double power_w;

	while (high < top && high->clock_mhz < clock_mhz)
		high++;
	low = high > workload->points ? high - 1 : high;
	if (low != high && clock_mhz < high->clock_mhz)
		weight = (double)(clock_mhz - low->clock_mhz) /
			 (high->clock_mhz - low->clock_mhz);
	power_w = blend(low->power_w, high->power_w, weight);
	return (struct sim_load){
		.speed = top->runtime_s /
			 blend(low->runtime_s, high->runtime_s, weight),
		.power_w = isnan(power_w) ? hardware->idle_w : power_w,
		/* A GPU at 0% would count as idle. */
		.sm_pct = fmax(0.01, blend(low->sm_pct, high->sm_pct, weight)),
		.dram_pct =
			fmax(0, blend(low->dram_pct, high->dram_pct, weight)),
	};
}
