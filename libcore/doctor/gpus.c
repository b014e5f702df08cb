/* Which GPU each of Slurm's indexes means, and whether a cap takes. */
#include <signal.h>
#include <string.h>

#include "doctor/checks.h"
#include "node/caps.h"
#include "node/survey.h"
#include "util/child.h"
#include "util/text.h"

/* Above the ids of Slurm and of minos run. */
#define TEST_JOB_ID (CAPS_LEFT_BEHIND - 1)
#define TEST_SHARE_OF_TOP 0.8
#define MAX_IDLE_PCT 5

/* Filled in a child, since even listing GPUs may hang. */
struct gpu_map {
	const struct doctor *doctor;
	bool listed; /* whether Minos knows any GPU here */
	struct gpu_id by_index[GPU_MAX];
	size_t count;
	struct gpu_claim devices;
};

static size_t count_indexes(const struct doctor *doctor, size_t unit_count)
{
	const char *map = doctor->config->gpu.map;
	char address[GPU_ADDRESS_SIZE];
	size_t count = 0;

	if (doctor->has_gres && doctor->gres.count)
		return doctor->gres.count;
	while (count < GPU_MAX &&
	       text_list_next(&map, address, sizeof(address)))
		count++;
	return count ? count : unit_count;
}

static int map_in_child(void *data, struct error *err)
{
	struct gpu_map *map = data;
	const struct doctor *doctor = map->doctor;
	const struct gres *gres = doctor->has_gres ? &doctor->gres : NULL;
	char indexes[GPU_MAX * 3 + 1] = "";
	struct gpu_units units;

	if (gpu_list(doctor->config, GPU_ORDER_ADDRESS, &units, err) < 0)
		return gres && (gres->count || gres->autodetect) ? -1 : 0;
	map->listed = true;
	map->count = count_indexes(doctor, units.count);
	for (size_t i = 0; i < map->count; i++) {
		char index[8];

		TEXT_FORMAT(index, "%zu", i);
		if (gpu_locate(doctor->config, gres, index, &map->devices,
			       err) < 0)
			return -1;
		map->by_index[i] = map->devices.ids[0];
		TEXT_APPEND(indexes, "%s,", index);
	}
	return gpu_locate(doctor->config, gres, indexes, &map->devices, err);
}

/* Returns whether there are GPUs, and every index has one. */
static bool check_map(struct doctor *doctor, struct gpu_map *map)
{
	const struct config *config = doctor->config;
	char text[sizeof(struct error)] = "";
	struct error problem;

	doctor->check = "gpu_map";
	if (child_call(map_in_child, map, sizeof(*map),
		       state_deadline(config, 1), &problem) < 0) {
		doctor_find(doctor, VERDICT_FAILURE, "%s", problem.text);
		doctor_advise(doctor,
			      "check the driver and the lines for %s in "
			      "gres.conf, or list the GPUs' PCI addresses in "
			      "Slurm's order as map under [gpu]",
			      config->node.name);
		return false;
	}
	if (!map->listed) {
		doctor_find(doctor, VERDICT_SKIPPED, "this host has no GPU");
		return false;
	}
	for (size_t i = 0; i < map->count; i++)
		TEXT_APPEND(text, "%s%zu is %s", i ? ", " : "", i,
			    map->by_index[i].address);
	doctor_find(doctor, VERDICT_OK, "index %s", text);
	return true;
}

struct cap_test {
	uint32_t cap_mhz;
	const char *method;
	const struct config *config;
	struct gpu_id id;
};

static int refuse_user(uint32_t job_id, const struct record *record,
		       void *context, struct error *err)
{
	const struct cap_test *test = context;

	for (size_t i = 0; record && i < record->gpu_count; i++)
		if (gpu_id_equal(&record->gpus[i].id, &test->id))
			return fail(err, "job %u has GPU %s", job_id,
				    test->id.address);
	return 0;
}

static int cap_in_child(void *data, struct error *err)
{
	struct cap_test *test = data;
	struct gpu *gpu = gpu_open(test->config, &test->id, err);
	struct gpu_setting setting;
	struct clock_grid grid;
	int rc = -1;

	if (gpu && gpu_get_grid(gpu, &grid, err) == 0) {
		test->cap_mhz =
			clock_at_most(&grid, TEST_SHARE_OF_TOP * grid.top_mhz);
		setting = gpu_setting_for(&grid, test->cap_mhz, false);
		rc = caps_apply(test->config, TEST_JOB_ID, &gpu, 1, &setting,
				&test->method, err);
	}
	gpu_close(gpu);
	return rc;
}

static int cap_and_restore(struct cap_test *test, struct error *err)
{
	sigset_t all;
	sigset_t before;
	int rc;

	/* Ctrl-C must not come between the two. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	rc = child_call(cap_in_child, test, sizeof(*test),
			state_deadline(test->config, 1), err);
	if (caps_restore(test->config, TEST_JOB_ID) > 0 && rc == 0)
		rc = fail(err, "GPU %s was capped, and could not be restored",
			  test->id.address);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return rc;
}

static int choose_idle(const struct gpu_map *map, const double *busy_pct,
		       const char *text, struct cap_test *test,
		       struct error *err)
{
	uint32_t index;

	if (!text_to_u32(text, &index) || index >= map->count)
		return fail(err, "there is no GPU with the index '%s'", text);
	test->id = map->by_index[index];
	for (size_t i = 0; i < map->devices.count; i++)
		if (gpu_id_equal(&map->devices.ids[i], &test->id) &&
		    !(busy_pct[i] <= MAX_IDLE_PCT))
			return fail(err, "GPU %s is not known to be idle",
				    test->id.address);
	return state_prepare(test->config, err) < 0
		       ? -1
		       : survey_jobs(test->config, refuse_user, test, err);
}

void check_gpus(struct doctor *doctor, const char *test_gpu)
{
	struct cap_test test = { .config = doctor->config };
	struct gpu_map map = { .doctor = doctor };
	double busy_pct[GPU_MAX] = { 0 };
	struct error problem;

	doctor->has_gpus = check_map(doctor, &map);
	if (doctor->has_gpus)
		check_sensors(doctor, &map.devices, busy_pct);
	if (!test_gpu)
		return;
	doctor->check = "test_cap";
	if (choose_idle(&map, busy_pct, test_gpu, &test, &problem) < 0) {
		doctor_find(doctor, VERDICT_FAILURE, "%s", problem.text);
		doctor_advise(doctor, "as root, name a GPU that no job has");
	} else if (cap_and_restore(&test, &problem) < 0) {
		doctor_find(doctor, VERDICT_FAILURE, "%s", problem.text);
		doctor_advise(doctor, "run this as root, on a GPU whose driver "
				      "allows clock limits");
	} else {
		doctor_find(doctor, VERDICT_OK,
			    "GPU %s was capped at %u MHz (%s), and restored",
			    test.id.address, test.cap_mhz, test.method);
	}
}

void check_caps(struct doctor *doctor)
{
	size_t before = doctor->findings->count;
	struct cap_notes notes;
	struct error problem;

	doctor->check = "caps";
	if (!doctor_sees_state(doctor))
		return;
	if (caps_list(doctor->config, &notes, &problem) < 0) {
		doctor_find(doctor, VERDICT_FAILURE, "%s", problem.text);
		doctor_advise(doctor,
			      "reset that GPU's clock with its vendor's "
			      "tool, then delete the file");
	}
	for (size_t i = 0; i < notes.count; i++) {
		const struct cap_note *note = &notes.items[i];

		if (!note->restore_failed &&
		    state_job_is_tended(doctor->config, note->job_id))
			continue;
		doctor_find(doctor, VERDICT_FAILURE,
			    "GPU %s still has the %u MHz cap of job %u%s",
			    note->gpu.address, note->cap.max_mhz, note->job_id,
			    note->restore_failed ? ", and restoring it failed"
						 : "");
		doctor_advise(doctor, "minos release %u", note->job_id);
	}
	if (doctor->findings->count == before)
		doctor_find(doctor, VERDICT_OK, "no cap is left behind");
}
