#include "store/workloads.h"

#include <stdlib.h>

#include "policy/observe.h"
#include "store/db.h"
#include "store/names.h"
#include "store/trials.h"
#include "util/array.h"
#include "util/text.h"

#define SELECT_WORKLOADS \
	"SELECT w.id, coalesce(public_name, '#' || w.id) AS name, app," \
	" is_reference, simulated, tdp_w, min_mhz, top_mhz, util_source," \
	" w.sm_pct, w.dram_pct, p.profile FROM workload AS w" \
	" LEFT JOIN point AS p ON p.workload_id = w.id AND p.pinned = 0" \
	" AND p.clock_mhz = top_mhz"

static const char select_by_id[] = SELECT_WORKLOADS " WHERE w.id = ?";
static const char select_all[] =
	SELECT_WORKLOADS " WHERE gpu_model = ? ORDER BY name";
static const char select_references[] =
	SELECT_WORKLOADS " WHERE gpu_model = ? AND is_reference ORDER BY name";

static const char select_points[] =
	"SELECT clock_mhz, count(t.id), avg(t.runtime_s), energy_j / gpu_s,"
	" sm_pct, dram_pct, p90, p95, p99, peak, gpu_s FROM point"
	" LEFT JOIN timing AS t USING (workload_id, pinned, clock_mhz)"
	" WHERE workload_id = ? AND pinned = 0"
	" GROUP BY clock_mhz ORDER BY clock_mhz";

/* A snapshot holds only the digest of an identity. */
static const char select_id[] =
	"SELECT id FROM workload WHERE identity IN (?1, digest(?1)) AND uid = ?"
	" AND gpu_model = ? AND simulated = ? AND node_count = ?"
	" AND gpus_per_node = ?";

static const char select_model[] =
	"SELECT gpu_model FROM workload WHERE id = ?";
static const char select_reference_models[] =
	"SELECT DISTINCT gpu_model FROM workload WHERE is_reference";
static const char select_bin_width[] =
	"SELECT bin_width FROM gpu_model WHERE name = ?";

static int read_point(sqlite3_stmt *row, void *context, struct error *err)
{
	struct workload *workload = context;
	struct curve_point *points = array_grow(
		workload->points, workload->point_count, sizeof(*points));
	struct curve_point *point;

	if (!points)
		return fail_memory(err);
	workload->points = points;
	point = &points[workload->point_count++];
	point->clock_mhz = db_column_u32(row, 0);
	point->timed_runs = db_column_u32(row, 1);
	point->runtime_s = db_column_real(row, 2);
	point->power_w = db_column_real(row, 3);
	point->sm_pct = db_column_real(row, 4);
	point->dram_pct = db_column_real(row, 5);
	for (int percentile = 0; percentile < PERCENTILE_COUNT; percentile++)
		point->ratios[percentile] = db_column_real(row, 6 + percentile);
	point->gpu_s = db_column_real(row, 6 + PERCENTILE_COUNT);
	return 0;
}

static int read_workload(struct store *store, sqlite3_stmt *row,
			 struct workload *workload, struct error *err)
{
	struct profile top;
	char source[16];

	workload->id = (uint64_t)sqlite3_column_int64(row, 0);
	db_column_text(row, 1, workload->name, sizeof(workload->name));
	db_column_text(row, 2, workload->app, sizeof(workload->app));
	workload->is_reference = sqlite3_column_int(row, 3);
	workload->simulated = sqlite3_column_int(row, 4);
	workload->tdp_w = db_column_real(row, 5);
	workload->min_mhz = db_column_u32(row, 6);
	workload->top_mhz = db_column_u32(row, 7);
	db_column_text(row, 8, source, sizeof(source));
	workload->source =
		text_find_name(util_source_names, source) == UTIL_SOURCE_KERNEL
			? UTIL_SOURCE_KERNEL
			: UTIL_SOURCE_ACTIVITY;
	workload->sm_pct = db_column_real(row, 9);
	workload->dram_pct = db_column_real(row, 10);
	if (db_column_profile(row, 11, &top, err) < 0)
		return -1;
	workload->histogram = top.histogram;
	workload->sensor_period_s = profile_sensor_period_s(&top);
	return db_each(store, select_points,
		       DB_VALUES(db_int((int64_t)workload->id)), read_point,
		       workload, err);
}

struct set_loader {
	struct store *store;
	struct workload_set *set;
};

static int add_to_set(sqlite3_stmt *row, void *context, struct error *err)
{
	const struct set_loader *loader = context;
	struct workload_set *set = loader->set;
	struct workload *items =
		array_grow(set->items, set->count, sizeof(*items));

	if (!items)
		return fail_memory(err);
	set->items = items;
	return read_workload(loader->store, row, &items[set->count++], err);
}

static int append_workloads(struct store *store, const char *sql,
			    const char *model, struct workload_set *set,
			    struct error *err)
{
	struct set_loader loader = { store, set };

	return db_each(store, sql, DB_VALUES(db_text(model)), add_to_set,
		       &loader, err);
}

int store_load_workloads(struct store *store, const char *model,
			 bool references_only, struct workload_set *set,
			 struct error *err)
{
	*set = (struct workload_set){ 0 };
	return append_workloads(
		store, references_only ? select_references : select_all, model,
		set, err);
}

struct workload_loader {
	struct store *store;
	struct workload *workload;
};

static int read_one(sqlite3_stmt *row, void *context, struct error *err)
{
	const struct workload_loader *loader = context;

	if (read_workload(loader->store, row, loader->workload, err) < 0)
		return -1;
	return store_load_history(loader->store, (int64_t)loader->workload->id,
				  &loader->workload->history, err);
}

int store_load_workload(struct store *store, int64_t workload_id,
			struct workload *workload, struct error *err)
{
	struct workload_loader loader = { store, workload };

	*workload = (struct workload){ 0 };
	return db_each(store, select_by_id, DB_VALUES(db_int(workload_id)),
		       read_one, &loader, err);
}

int store_get_bin_width(struct store *store, const char *model,
			double *bin_width, struct error *err)
{
	*bin_width = SPIKE_BIN_WIDTH_DEFAULT;
	if (db_number(store, select_bin_width, DB_VALUES(db_text(model)),
		      bin_width, err) < 0)
		return -1;
	return histogram_width_is_valid(*bin_width)
		       ? 0
		       : fail(err, "the store has a bin width of %g for %s",
			      *bin_width, model);
}

struct recall {
	struct store *store;
	struct knowledge *knowledge;
	char model[GPU_MODEL_SIZE];
};

static int read_model(sqlite3_stmt *row, void *context, struct error *err)
{
	struct recall *recall = context;

	(void)err;
	db_column_text(row, 0, recall->model, sizeof(recall->model));
	return 0;
}

static int add_references(sqlite3_stmt *row, void *context, struct error *err)
{
	const struct recall *recall = context;
	struct knowledge *knowledge = recall->knowledge;
	char model[GPU_MODEL_SIZE];

	db_column_text(row, 0, model, sizeof(model));
	if (!model_names(model, recall->model))
		return 0;
	if (store_get_bin_width(recall->store, model, &knowledge->bin_width,
				err) < 0)
		return -1;
	return append_workloads(recall->store, select_references, model,
				&knowledge->references, err);
}

static int recall_model(struct recall *recall, int64_t workload_id,
			struct error *err)
{
	struct knowledge *knowledge = recall->knowledge;

	if (store_load_workload(recall->store, workload_id, &knowledge->target,
				err) < 0)
		return -1;
	knowledge->found = knowledge->target.id != 0;
	return db_each(recall->store, select_reference_models, NULL,
		       add_references, recall, err);
}

/* Sets aside what was learnt with another driver, TDP or range of clocks. */
static void meet_hardware(struct knowledge *knowledge,
			  const struct hardware *hardware)
{
	struct workload *target = &knowledge->target;
	const struct observation next = { .tdp_w = hardware->tdp_w };

	target->history.setup =
		history_setup(hardware->driver, hardware->tdp_w,
			      hardware->min_mhz, hardware->top_mhz);
	if (!target->point_count || observation_voids(&next, target->tdp_w))
		knowledge->found = false;
}

int store_recall_job(struct store *store, const struct record *record,
		     struct knowledge *knowledge, struct error *err)
{
	struct recall recall = { store, knowledge, "" };
	const struct job *job = &record->job;
	int64_t id = 0;

	*knowledge = (struct knowledge){ .bin_width = SPIKE_BIN_WIDTH_DEFAULT };
	TEXT_COPY(recall.model, record->hardware.model);
	if (db_integer(store, select_id,
		       DB_VALUES(db_text(job->identity), db_int(job->uid),
				 db_text(recall.model),
				 db_int(record->hardware.simulated),
				 db_int(job->node_count),
				 db_int((int64_t)record->gpu_count)),
		       &id, err) < 0 ||
	    recall_model(&recall, id, err) < 0)
		return -1;
	meet_hardware(knowledge, &record->hardware);
	return 0;
}

int store_recall_workload(struct store *store, int64_t workload_id,
			  struct knowledge *knowledge, struct error *err)
{
	struct recall recall = { store, knowledge, "" };

	*knowledge = (struct knowledge){ .bin_width = SPIKE_BIN_WIDTH_DEFAULT };
	if (db_each(store, select_model, DB_VALUES(db_int(workload_id)),
		    read_model, &recall, err) < 0)
		return -1;
	return recall_model(&recall, workload_id, err);
}

struct question knowledge_question(const struct knowledge *knowledge)
{
	return (struct question){
		.target = knowledge->found ? &knowledge->target : NULL,
		.known = &knowledge->references,
		.bin_width = knowledge->bin_width,
	};
}

void knowledge_clear(struct knowledge *knowledge)
{
	workload_clear(&knowledge->target);
	workload_set_clear(&knowledge->references);
}
