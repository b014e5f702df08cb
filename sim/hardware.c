#include "sim/hardware.h"

#include <errno.h>
#include <strings.h>

#include "util/array.h"
#include "util/json.h"
#include "util/text.h"

static const struct preset {
	const char *name;
	const char *json;
} presets[] = {
#include "sim-presets.inc"
};

const struct sim_hardware sim_hardware_defaults = {
	.gpu = { .count = 4,
		 .model = "Simulated GPU",
		 .tdp_w = 300,
		 .idle_w = 30,
		 .min_mhz = 500,
		 .top_mhz = 2100 },
	.limit = { 1.0, 0.20, 1.2 },
	.gpu_heat = { 12, 2.5, 82, 92, 1 },
	.cpu = { 16, 80, 340, 1200, 1800, 3200 },
	.cpu_heat = { 8, 4, 85, 97, 0.25 },
	.ambient_c = 24,
};

static const struct field heat_fields[] = {
	FIELD_RANGE(struct sim_heat, watts_per_c, 0.1, 1000),
	FIELD_RANGE(struct sim_heat, settling_s, 0.01, 3600),
	FIELD_RANGE(struct sim_heat, throttle_c, 0, 200),
	FIELD_RANGE(struct sim_heat, halt_c, 0, 200),
	FIELD_RANGE(struct sim_heat, sensor_window_s, 0.001, 3600),
	FIELD_END,
};

static const struct field limit_fields[] = {
	FIELD_RANGE(struct sim_limit_response, compute_exponent, 0.1, 5),
	FIELD_RANGE(struct sim_limit_response, memory_loss, 0, 0.9),
	FIELD_RANGE(struct sim_limit_response, memory_exponent, 0.1, 5),
	FIELD_END,
};

static const struct field cpu_fields[] = {
	FIELD_RANGE(struct sim_cpu, cores, 1, 4096),
	FIELD_RANGE(struct sim_cpu, idle_w, 0, 10000),
	FIELD_RANGE(struct sim_cpu, dynamic_w, 1, 10000),
	FIELD_RANGE(struct sim_cpu, min_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_RANGE(struct sim_cpu, knee_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_RANGE(struct sim_cpu, top_mhz, 1, CLOCK_MAX_MHZ),
	FIELD_END,
};

static const struct field hardware_fields[] = {
	FIELD_STRUCT(struct sim_hardware, gpu, simulated_settings_fields),
	FIELD_STRUCT(struct sim_hardware, limit, limit_fields),
	FIELD_STRUCT(struct sim_hardware, gpu_heat, heat_fields),
	FIELD_STRUCT(struct sim_hardware, cpu, cpu_fields),
	FIELD_STRUCT(struct sim_hardware, cpu_heat, heat_fields),
	FIELD_RANGE(struct sim_hardware, ambient_c, -50, 100),
	FIELD_RANGE(struct sim_hardware, gpu_limit_w, 0, 10000),
	FIELD_RANGE(struct sim_hardware, cpu_limit_w, 0, 10000),
	FIELD_END,
};

static json_t *find(const char *name, struct error *err)
{
	json_t *json;

	for (size_t i = 0; i < ARRAY_LENGTH(presets); i++)
		if (strcasecmp(presets[i].name, name) == 0) {
			error_set(err, "out of memory");
			return json_loads(presets[i].json, 0, NULL);
		}
	json = json_read_file(name, err);
	if (!json && errno == ENOENT) {
		error_set(err, "'%.200s' is neither a file nor one of", name);
		for (size_t i = 0; i < ARRAY_LENGTH(presets); i++)
			TEXT_APPEND(err->text, "%s %s", i ? "," : "",
				    presets[i].name);
	}
	return json;
}

static int check_heat(const struct sim_heat *heat, double ambient_c,
		      double idle_w, struct error *err)
{
	if (heat->halt_c <= heat->throttle_c)
		return fail(err, "halt_c must be above throttle_c");
	if (ambient_c + idle_w / heat->watts_per_c >= heat->throttle_c)
		return fail(err, "the chip would throttle even when idle");
	return 0;
}

static int check(const struct sim_hardware *hardware, struct error *err)
{
	const struct simulated_settings *gpu = &hardware->gpu;
	const struct sim_cpu *cpu = &hardware->cpu;

	if (gpu->idle_w >= gpu->tdp_w)
		return fail(err, "gpu: idle_w must be below tdp_w");
	if (gpu->min_mhz > gpu->top_mhz)
		return fail(err, "gpu: min_mhz is above top_mhz");
	if (cpu->min_mhz > cpu->top_mhz || cpu->knee_mhz > cpu->top_mhz)
		return fail(err, "cpu: min_mhz or knee_mhz is above top_mhz");
	if (hardware->gpu_limit_w > 0 && hardware->gpu_limit_w <= gpu->idle_w)
		return fail(err, "gpu_limit_w must be above the GPU's idle_w");
	if (check_heat(&hardware->gpu_heat, hardware->ambient_c, gpu->idle_w,
		       err) < 0)
		return fail_wrap(err, "gpu_heat");
	if (check_heat(&hardware->cpu_heat, hardware->ambient_c, cpu->idle_w,
		       err) < 0)
		return fail_wrap(err, "cpu_heat");
	return 0;
}

int sim_hardware_load(const char *name, struct sim_hardware *hardware,
		      struct error *err)
{
	json_t *json = find(name, err);
	int rc;

	if (!json)
		return -1;
	*hardware = sim_hardware_defaults;
	rc = json_to_fields(json, hardware_fields, hardware, err);
	json_decref(json);
	return rc < 0 || check(hardware, err) < 0 ? fail_wrap(err, "%s", name)
						  : 0;
}
