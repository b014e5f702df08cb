#include "store/classes.h"

#include "store/db.h"

static const char select_label[] =
	"SELECT workload FROM workloads WHERE workload_id = ?";
static const char upsert_bin_width[] =
	"INSERT INTO gpu_model (name, bin_width) VALUES (?, ?)"
	" ON CONFLICT (name) DO UPDATE SET bin_width = excluded.bin_width";

static int read_label(sqlite3_stmt *row, void *context, struct error *err)
{
	struct workload *workload = context;

	(void)err;
	db_column_text(row, 0, workload->name, sizeof(workload->name));
	return 0;
}

int store_label_workloads(struct store *store, struct workload_set *set,
			  struct error *err)
{
	for (size_t i = 0; i < set->count; i++)
		if (db_each(store, select_label,
			    DB_VALUES(db_int((int64_t)set->items[i].id)),
			    read_label, &set->items[i], err) < 0)
			return -1;
	return 0;
}

int store_set_bin_width(struct store *store, const char *model,
			double bin_width, struct error *err)
{
	return db_exec(store, upsert_bin_width,
		       DB_VALUES(db_text(model), db_real(bin_width)), err);
}
