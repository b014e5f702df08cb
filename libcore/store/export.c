#include "store/export.h"

#include "store/db.h"

/* No column here holds a user's name, id or words. */
static const char select_references[] =
	"SELECT id, CASE WHEN public_name IS NULL THEN ?2 || '-' || id"
	" WHEN count(*) OVER (PARTITION BY gpu_model, public_name) = 1"
	" THEN public_name ELSE ?2 || '-' || id || '-' || public_name END"
	" AS exported, app, gpu_model, driver, simulated, node_count,"
	" gpus_per_node, tdp_w, min_mhz, top_mhz, bin_width,"
	" util_source = 'kernel', sm_pct, dram_pct FROM workload"
	" LEFT JOIN gpu_model AS m ON m.name = gpu_model"
	" WHERE is_reference AND gpu_model = coalesce(?1, gpu_model)"
	" ORDER BY gpu_model, exported";

static const char select_points[] =
	"SELECT pinned, clock_mhz, gpu_s, energy_j, profile FROM point"
	" WHERE workload_id = ? ORDER BY pinned, clock_mhz";

static const char select_runtimes[] =
	"SELECT runtime_s FROM timing"
	" WHERE workload_id = ? AND pinned = ? AND clock_mhz = ? ORDER BY id";

struct exporter {
	struct store *store;
	struct reference_set *set;
	struct reference *reference; /* the one being filled */
	int64_t id;
};

static int read_runtime(sqlite3_stmt *row, void *point, struct error *err)
{
	return reference_add_runtime(point, db_column_real(row, 0)) < 0
		       ? fail_memory(err)
		       : 0;
}

static int read_point(sqlite3_stmt *row, void *context, struct error *err)
{
	const struct exporter *exporter = context;
	struct reference_point *point =
		reference_add_point(exporter->reference);

	if (!point)
		return fail_memory(err);
	point->pinned = sqlite3_column_int(row, 0);
	point->clock_mhz = db_column_u32(row, 1);
	point->gpu_s = db_column_real(row, 2);
	point->energy_j = db_column_real(row, 3);
	if (db_column_profile(row, 4, &point->profile, err) < 0)
		return -1;
	return db_each(exporter->store, select_runtimes,
		       DB_VALUES(db_int(exporter->id), db_int(point->pinned),
				 db_int(point->clock_mhz)),
		       read_runtime, point, err);
}

static int read_reference(sqlite3_stmt *row, void *context, struct error *err)
{
	struct exporter *exporter = context;
	struct reference *to = reference_add(exporter->set);

	if (!to)
		return fail_memory(err);
	exporter->reference = to;
	exporter->id = sqlite3_column_int64(row, 0);
	db_column_text(row, 1, to->name, sizeof(to->name));
	db_column_text(row, 2, to->app, sizeof(to->app));
	db_column_text(row, 3, to->gpu_model, sizeof(to->gpu_model));
	db_column_text(row, 4, to->driver, sizeof(to->driver));
	to->simulated = sqlite3_column_int(row, 5);
	to->node_count = db_column_u32(row, 6);
	to->gpus_per_node = db_column_u32(row, 7);
	to->tdp_w = db_column_real(row, 8);
	to->min_mhz = db_column_u32(row, 9);
	to->top_mhz = db_column_u32(row, 10);
	to->bin_width = db_column_real(row, 11);
	to->util_source = sqlite3_column_int(row, 12) ? UTIL_SOURCE_KERNEL
						      : UTIL_SOURCE_ACTIVITY;
	to->sm_pct = db_column_real(row, 13);
	to->dram_pct = db_column_real(row, 14);
	return db_each(exporter->store, select_points,
		       DB_VALUES(db_int(exporter->id)), read_point, exporter,
		       err);
}

int store_export(struct store *store, const char *model, const char *site,
		 struct reference_set *set, struct error *err)
{
	struct exporter exporter = { .store = store, .set = set };

	/* While the outer statement runs, all others see the same snapshot. */
	return db_each(store, select_references,
		       DB_VALUES(db_text(model), db_text(site)), read_reference,
		       &exporter, err);
}
