#include "store/import.h"

#include "store/db.h"
#include "store/learn.h"
#include "store/names.h"

static const char upsert_workload[] =
	"INSERT INTO workload (identity, uid, gpu_model, simulated, node_count,"
	" gpus_per_node, trusted, public_name, app, tdp_w, min_mhz, top_mhz,"
	" util_source) VALUES ('import:' || ?1, -1, ?2, 0, 1, 1, 1, ?1, ?3, ?4,"
	" ?5, ?6, ?7) ON CONFLICT DO UPDATE SET app = ?3, tdp_w = ?4,"
	" min_mhz = ?5, top_mhz = ?6, util_source = ?7, sm_pct = NULL,"
	" dram_pct = NULL RETURNING id";

static const char delete_points[] = "DELETE FROM point WHERE workload_id = ?";
static const char delete_timings[] = "DELETE FROM timing WHERE workload_id = ?";
static const char select_is_reference[] =
	"SELECT is_reference FROM workload WHERE id = ?";

static int add_row(struct store *store, int64_t workload_id,
		   const struct sweep_row *row, struct error *err)
{
	struct point_key key = { workload_id, false, row->clock_mhz };
	struct profile profile =
		row->profile ? *row->profile : (struct profile){ 0 };

	if (!isnan(row->sm_pct) && !isnan(row->dram_pct)) {
		profile.active_s = row->runtime_s;
		profile.sm_pct_s = row->sm_pct * row->runtime_s;
		profile.dram_pct_s = row->dram_pct * row->runtime_s;
	}
	if (store_add_to_point(store, &key, row->runtime_s,
			       row->power_w * row->runtime_s, &profile,
			       err) < 0)
		return -1;
	return store_add_timing(store, &key, row->runtime_s, err);
}

static int add_workload(struct store *store, const struct sweep_row *rows,
			size_t count, uint32_t top_mhz, struct import *import,
			struct error *err)
{
	int64_t is_reference = 0;
	int64_t id = 0;

	if (db_integer(store, upsert_workload,
		       DB_VALUES(db_text(rows->workload),
				 db_text(import->stored_model),
				 db_text_or_null(rows->app),
				 db_real(import->tdp_w),
				 db_int(rows->clock_mhz), db_int(top_mhz),
				 db_text(util_source_names[import->source])),
		       &id, err) < 0 ||
	    db_exec(store, delete_points, DB_VALUES(db_int(id)), err) < 0 ||
	    db_exec(store, delete_timings, DB_VALUES(db_int(id)), err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (add_row(store, id, &rows[i], err) < 0)
			return -1;
		import->points +=
			i == 0 || rows[i].clock_mhz != rows[i - 1].clock_mhz;
	}
	if (store_refresh_workload(store, id, err) < 0 ||
	    db_integer(store, select_is_reference, DB_VALUES(db_int(id)),
		       &is_reference, err) < 0)
		return -1;
	import->workloads++;
	import->references += is_reference != 0;
	return 0;
}

static int add_table(struct store *store, const struct sweep_table *table,
		     struct import *import, struct error *err)
{
	if (store_name_model(store, import->model, import->stored_model, err) <
	    0)
		return -1;
	for (size_t first = 0, count; first < table->count; first += count) {
		count = sweep_table_span(table, first);
		if (add_workload(store, &table->rows[first], count,
				 table->top_mhz, import, err) < 0)
			return -1;
	}
	return 0;
}

int store_import(struct store *store, const struct sweep_table *table,
		 struct import *import, struct error *err)
{
	import->workloads = import->references = import->points = 0;
	return store_begin(store, err) < 0
		       ? -1
		       : store_end(store, add_table(store, table, import, err),
				   err);
}
