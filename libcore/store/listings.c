#include "store/listings.h"

#include <string.h>

#include "store/db.h"
#include "util/text.h"

static const char select_jobs[] =
	"SELECT * FROM jobs WHERE run_id IN (SELECT id FROM run"
	" ORDER BY started_at DESC LIMIT ?) ORDER BY started, job_id, run_id";

static const char select_workloads[] =
	"SELECT * FROM workloads WHERE (?1 IS NULL OR gpu_model = ?1)"
	" AND reference >= ?2 ORDER BY gpu_model, workload";

static const char select_curve[] =
	"SELECT * FROM scaling_curves WHERE workload_id = ? ORDER BY pinned, "
	"clock_mhz DESC";

static const char find_job[] =
	"SELECT id FROM run WHERE job_id = ? ORDER BY started_at DESC LIMIT 1";
static const char find_task[] =
	"SELECT id FROM run WHERE array_id = ? AND array_task = ? ORDER BY "
	"started_at DESC LIMIT 1";
static const char find_latest[] =
	"SELECT r.id FROM workload AS w JOIN run AS r ON r.workload_id = w.id"
	" WHERE w.uid = ? AND identity = ? ORDER BY started_at DESC LIMIT 1";

static const char select_job[] = "SELECT * FROM jobs WHERE run_id = ?";
static const char select_decision[] =
	"SELECT * FROM decisions WHERE run_id = ?";
static const char select_segments[] =
	"SELECT * FROM job_segments WHERE run_id = ? ORDER BY clock_mhz DESC";
static const char select_gpus[] = "SELECT * FROM job_gpus WHERE run_id = ?";

json_t *store_list_jobs(struct store *store, uint32_t limit, struct error *err)
{
	return db_rows(store, select_jobs,
		       DB_VALUES(db_int(limit ? (int64_t)limit : -1)), err);
}

json_t *store_list_workloads(struct store *store, const char *model,
			     bool references_only, struct error *err)
{
	return db_rows(
		store, select_workloads,
		DB_VALUES(db_text_or_null(model), db_int(references_only)),
		err);
}

json_t *store_list_curve(struct store *store, int64_t workload_id,
			 struct error *err)
{
	return db_rows(store, select_curve, DB_VALUES(db_int(workload_id)),
		       err);
}

/* Takes over ROWS. */
static json_t *first_row(json_t *rows)
{
	json_t *row = json_array_size(rows)
			      ? json_incref(json_array_get(rows, 0))
			      : json_null();

	if (!rows)
		return NULL;
	json_decref(rows);
	return row;
}

static json_t *describe_run(struct store *store, int64_t run_id,
			    struct error *err)
{
	const struct db_value *run = DB_VALUES(db_int(run_id));
	json_t *job = first_row(db_rows(store, select_job, run, err));

	if (!json_is_object(job))
		return job;
	if (json_object_set_new(job, "decision",
				first_row(db_rows(store, select_decision, run,
						  err))) == 0 &&
	    json_object_set_new(job, "segments",
				db_rows(store, select_segments, run, err)) ==
		    0 &&
	    json_object_set_new(job, "devices",
				db_rows(store, select_gpus, run, err)) == 0)
		return job;
	json_decref(job);
	return NULL;
}

static int find_run(struct store *store, const char *job, int64_t *run_id,
		    struct error *err)
{
	char text[32];
	char *task_text = text;
	uint32_t job_id;
	uint32_t task = 0;

	TEXT_COPY(text, job);
	if (!text_to_u32(strsep(&task_text, "_"), &job_id) ||
	    (task_text && !text_to_u32(task_text, &task)))
		return fail(err, "'%s' is not a job id such as 123 or 120_3",
			    job);
	if ((task_text ? db_integer(store, find_task,
				    DB_VALUES(db_int(job_id), db_int(task)),
				    run_id, err)
		       : db_integer(store, find_job, DB_VALUES(db_int(job_id)),
				    run_id, err)) < 0)
		return -1;
	return *run_id ? 0
		       : fail(err,
			      "job %s is not in the store; a job is recorded "
			      "when it ends",
			      job);
}

json_t *store_show_job(struct store *store, const char *job, struct error *err)
{
	int64_t run_id = 0;

	return find_run(store, job, &run_id, err) < 0
		       ? NULL
		       : describe_run(store, run_id, err);
}

json_t *store_latest_run(struct store *store, uint32_t uid,
			 const char *identity, struct error *err)
{
	int64_t run_id = 0;

	if (db_integer(store, find_latest,
		       DB_VALUES(db_int(uid), db_text(identity)), &run_id,
		       err) < 0)
		return NULL;
	return describe_run(store, run_id, err);
}
