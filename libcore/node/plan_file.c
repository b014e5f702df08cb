#include "node/plan_file.h"

#include "node/state.h"
#include "util/json.h"

static const struct field grid_fields[] = {
	FIELD(struct clock_grid, min_mhz),
	FIELD(struct clock_grid, top_mhz),
	FIELD_END,
};

static const struct field plan_fields[] = {
	FIELD_STRUCT(struct node_plan, guard, guard_plan_fields),
	FIELD(struct node_plan, coupled),
	FIELD_STRUCT(struct node_plan, grid, grid_fields),
	FIELD_END,
};

int plan_file_save(const struct config *config, uint32_t job_id,
		   const struct node_plan *plan, struct error *err)
{
	json_t *json = json_from_fields(plan_fields, plan);
	json_t *steps = json_array();
	int rc = 0;

	for (size_t i = 0; i < plan->grid.step_count; i++)
		rc |= json_array_append_new(
			steps, json_integer(plan->grid.steps_mhz[i]));
	if ((json_object_set_new(json, "steps_mhz", steps) | rc) == 0)
		return json_write_file(
			state_job_path(config, job_id, JOB_PLAN).text, json,
			FILE_SURVIVES_KILL, err);
	json_decref(json);
	return fail_memory(err);
}

int plan_file_load(const struct config *config, uint32_t job_id,
		   struct node_plan *plan, struct error *err)
{
	json_t *json = json_read_file(
		state_job_path(config, job_id, JOB_PLAN).text, err);
	const json_t *steps = json_object_get(json, "steps_mhz");
	struct clock_grid *grid = &plan->grid;
	int rc;

	*plan = (struct node_plan){ 0 };
	rc = json ? json_to_fields(json, plan_fields, plan, err) : -1;
	for (; grid->step_count < json_array_size(steps) &&
	       grid->step_count < CLOCK_GRID_MAX_STEPS;
	     grid->step_count++)
		grid->steps_mhz[grid->step_count] =
			(uint16_t)json_integer_value(
				json_array_get(steps, grid->step_count));
	json_decref(json);
	return rc;
}
