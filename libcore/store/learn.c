#include "store/learn.h"

#include "store/db.h"

/* Enough to average noise away; few enough to follow a program as it changes.
 */
#define TIMINGS_KEPT 16

static const char select_point[] =
	"SELECT profile FROM point WHERE workload_id = ? AND pinned = ? AND "
	"clock_mhz = ?";

static const char upsert_point[] =
	"INSERT INTO point (workload_id, pinned, clock_mhz, gpu_s, "
	"energy_j, " PROFILE_COLUMNS
	") VALUES (?, ?, ?, ?, ?, " PROFILE_PARAMETERS ")"
	" ON CONFLICT DO UPDATE SET gpu_s = gpu_s + excluded.gpu_s,"
	" energy_j = energy_j + excluded.energy_j, " PROFILE_EXCLUDED;

static const char insert_timing[] = "INSERT INTO timing (workload_id, pinned, "
				    "clock_mhz, runtime_s) VALUES (?, ?, ?, ?)";

static const char trim_timings[] =
	"DELETE FROM timing WHERE id IN (SELECT id FROM timing"
	" WHERE workload_id = ? AND pinned = ? AND clock_mhz = ?"
	" ORDER BY id DESC LIMIT -1 OFFSET ?)";

static const char refresh_reference[] =
	"UPDATE workload SET is_reference = trusted AND (SELECT"
	" count(DISTINCT clock_mhz) >= ?2 AND max(clock_mhz = top_mhz)"
	" FROM timing WHERE workload_id = ?1 AND NOT pinned) WHERE id = ?1";

/* A profiler's figures, once attached, are not replaced by telemetry. */
static const char refresh_utilization[] =
	"UPDATE workload SET (sm_pct, dram_pct) = (SELECT sm_pct, dram_pct"
	" FROM point WHERE workload_id = ?1 AND NOT pinned"
	" AND clock_mhz = top_mhz)"
	" WHERE id = ?1 AND (util_source = 'activity' OR sm_pct IS NULL)";

static const char select_evidence[] =
	"SELECT workload_id, policy = 'pinned' AND cap_mhz IS NOT NULL,"
	" CASE WHEN ending = 'completed' AND NOT suspended THEN runtime_s END,"
	" (SELECT count(*) FROM segment WHERE run_id = run.id)"
	" FROM run WHERE id = ? AND workload_id IS NOT NULL AND learnable"
	" AND disturbance IS NULL AND idle_gpus < gpu_count";

static const char select_segments[] = "SELECT clock_mhz, gpu_s, energy_j, "
				      "profile FROM segment WHERE run_id = ?";

static const char update_hardware[] =
	"UPDATE workload SET tdp_w = ?, min_mhz = ?, top_mhz = ?, driver = ? "
	"WHERE id = ?";

static const char set_baseline[] =
	"UPDATE run SET (baseline_runtime_s, baseline_energy_j) = (SELECT"
	" avg(t.runtime_s), avg(t.runtime_s) * run.gpu_count * p.energy_j / "
	"p.gpu_s"
	" FROM point AS p JOIN timing AS t USING (workload_id, pinned, "
	"clock_mhz)"
	" WHERE p.workload_id = run.workload_id AND NOT p.pinned"
	" AND p.clock_mhz = run.top_mhz) WHERE id = ? AND EXISTS (SELECT 1"
	" FROM segment WHERE run_id = run.id AND clock_mhz < run.top_mhz)";

static const char mark_timed[] = "UPDATE run SET timed = 1 WHERE id = ?";

#define KEY_VALUES(key) \
	db_int((key)->workload_id), db_int((key)->pinned), \
		db_int((key)->clock_mhz)

int store_add_to_point(struct store *store, const struct point_key *key,
		       double gpu_s, double energy_j,
		       const struct profile *profile, struct error *err)
{
	struct profile sum = *profile;

	if (db_sum_profiles(store, select_point, DB_VALUES(KEY_VALUES(key)),
			    &sum, err) < 0)
		return -1;
	return db_exec(store, upsert_point,
		       DB_VALUES(KEY_VALUES(key), db_real(gpu_s),
				 db_real(energy_j), db_profile(&sum)),
		       err);
}

int store_add_timing(struct store *store, const struct point_key *key,
		     double runtime_s, struct error *err)
{
	if (db_exec(store, insert_timing,
		    DB_VALUES(KEY_VALUES(key), db_real(runtime_s)), err) < 0)
		return -1;
	return db_exec(store, trim_timings,
		       DB_VALUES(KEY_VALUES(key), db_int(TIMINGS_KEPT)), err);
}

int store_refresh_workload(struct store *store, int64_t workload_id,
			   struct error *err)
{
	if (db_exec(store, refresh_reference,
		    DB_VALUES(db_int(workload_id), db_int(CURVE_MIN_CLOCKS)),
		    err) < 0)
		return -1;
	return db_exec(store, refresh_utilization,
		       DB_VALUES(db_int(workload_id)), err);
}

struct lesson {
	struct store *store;
	struct point_key key;
	double runtime_s; /* NAN unless the run is known to have completed */
	int segment_count;
};

static int read_evidence(sqlite3_stmt *row, void *context, struct error *err)
{
	struct lesson *lesson = context;

	(void)err;
	lesson->key.workload_id = sqlite3_column_int64(row, 0);
	lesson->key.pinned = sqlite3_column_int(row, 1);
	lesson->runtime_s = db_column_real(row, 2);
	lesson->segment_count = sqlite3_column_int(row, 3);
	return 0;
}

static int learn_segment(sqlite3_stmt *row, void *context, struct error *err)
{
	struct lesson *lesson = context;
	struct profile profile;

	lesson->key.clock_mhz = db_column_u32(row, 0);
	if (db_column_profile(row, 3, &profile, err) < 0)
		return -1;
	return store_add_to_point(lesson->store, &lesson->key,
				  db_column_real(row, 1),
				  db_column_real(row, 2), &profile, err);
}

int store_learn(struct store *store, int64_t run_id,
		const struct hardware *hardware, struct error *err)
{
	struct lesson lesson = { .store = store };
	const struct db_value *run = DB_VALUES(db_int(run_id));

	if (db_each(store, select_evidence, run, read_evidence, &lesson, err) <
	    0)
		return -1;
	if (!lesson.key.workload_id)
		return 0;
	if (db_exec(store, update_hardware,
		    DB_VALUES(db_real(hardware->tdp_w),
			      db_int(hardware->min_mhz),
			      db_int(hardware->top_mhz),
			      db_text_or_null(hardware->driver),
			      db_int(lesson.key.workload_id)),
		    err) < 0 ||
	    (!isnan(lesson.runtime_s) &&
	     db_exec(store, set_baseline, run, err) < 0) ||
	    db_each(store, select_segments, run, learn_segment, &lesson, err) <
		    0)
		return -1;
	if (!isnan(lesson.runtime_s) && lesson.segment_count == 1 &&
	    (store_add_timing(store, &lesson.key, lesson.runtime_s, err) < 0 ||
	     db_exec(store, mark_timed, run, err) < 0))
		return -1;
	return store_refresh_workload(store, lesson.key.workload_id, err);
}
