#include "store/trials.h"

#include "store/db.h"

#define TRIAL_COLUMNS \
	"serial, setup, outcome, start_mhz, clock_mhz, steered, mean_mhz," \
	" runtime_s, time_limit_s, memory_pct, progress_rate, bound_pct," \
	" estimate_pct"

static const char select_trials[] = "SELECT " TRIAL_COLUMNS " FROM trial"
				    " WHERE workload_id = ? ORDER BY serial";
static const char insert_trial[] =
	"INSERT INTO trial (workload_id, " TRIAL_COLUMNS ")"
	" VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
static const char delete_trial[] =
	"DELETE FROM trial WHERE workload_id = ? AND serial = ?";

static int read_trial(sqlite3_stmt *row, void *context, struct error *err)
{
	struct run_history *history = context;

	if (history->count == HISTORY_TRIALS)
		return fail(err, "the store has over %d trials of one workload",
			    HISTORY_TRIALS);
	history->setup = (uint32_t)sqlite3_column_int64(row, 1);
	history->trials[history->count++] = (struct trial){
		.serial = db_column_u32(row, 0),
		.setup = history->setup,
		.outcome = (enum outcome)db_column_u32(row, 2),
		.start_mhz = db_column_u32(row, 3),
		.clock_mhz = db_column_u32(row, 4),
		.steered = sqlite3_column_int(row, 5),
		.mean_mhz = db_column_real(row, 6),
		.runtime_s = db_column_real(row, 7),
		.time_limit_s = db_column_real(row, 8),
		.memory_pct = db_column_real(row, 9),
		.progress_rate = db_column_real(row, 10),
		.bound_pct = db_column_real(row, 11),
		.estimate_pct = db_column_real(row, 12),
	};
	return 0;
}

int store_load_history(struct store *store, int64_t workload_id,
		       struct run_history *history, struct error *err)
{
	history->count = 0;
	return db_each(store, select_trials, DB_VALUES(db_int(workload_id)),
		       read_trial, history, err);
}

int store_add_trial(struct store *store, int64_t workload_id,
		    const struct trial *trial, struct error *err)
{
	struct run_history history;
	uint32_t dropped;

	if (store_load_history(store, workload_id, &history, err) < 0)
		return -1;
	dropped = history_add(&history, trial);
	if (dropped &&
	    db_exec(store, delete_trial,
		    DB_VALUES(db_int(workload_id), db_int(dropped)), err) < 0)
		return -1;
	return db_exec(
		store, insert_trial,
		DB_VALUES(db_int(workload_id),
			  db_int(history.trials[history.count - 1].serial),
			  db_int(trial->setup), db_int(trial->outcome),
			  db_int(trial->start_mhz), db_int(trial->clock_mhz),
			  db_int(trial->steered), db_real(trial->mean_mhz),
			  db_real(trial->runtime_s),
			  db_real(trial->time_limit_s),
			  db_real(trial->memory_pct),
			  db_real(trial->progress_rate),
			  db_real(trial->bound_pct),
			  db_real(trial->estimate_pct)),
		err);
}
