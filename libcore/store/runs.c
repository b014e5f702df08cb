#include "store/runs.h"

#include <string.h>

#include "store/db.h"
#include "store/learn.h"
#include "util/text.h"

#define LABEL_DIGITS 6

static const char find_record[] = "SELECT 1 FROM run_node WHERE record_id = ?";

/* Job ids are reused, so the run must be recent and still lack this node. */
static const char find_open_run[] =
	"SELECT id FROM run WHERE job_id = ? AND cluster = ? AND restart = ?"
	" AND uid = ? AND nodes_seen < node_count"
	" AND abs(started_at - ?) < 86400 AND NOT EXISTS"
	" (SELECT 1 FROM run_node WHERE run_id = run.id AND node = ?)";

static const char upsert_workload[] =
	"INSERT INTO workload (identity, uid, gpu_model, simulated, node_count,"
	" gpus_per_node, user, trusted, tdp_w, min_mhz, top_mhz, driver,"
	" last_run_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
	" ON CONFLICT DO UPDATE SET trusted = excluded.trusted,"
	" last_run_at = max(last_run_at, excluded.last_run_at) RETURNING id";

static const char insert_run[] =
	"INSERT INTO run (cluster, job_id, restart, uid, user, account,"
	" \"partition\", workload_id, gpu_model, simulated, tdp_w,"
	" power_limit_w, top_mhz, node_count, policy, method, advisory,"
	" opted_in, slowdown_bound_pct, power_percentile, power_bound,"
	" chosen_mhz, cap_mhz, started_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?,"
	" ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id";

/* A task that failed on another node overrules the lead's "completed". */
static const char update_from_lead[] =
	"UPDATE run SET name = ?, array_id = ?, array_task = ?,"
	" time_limit_s = ?, cap_method = ?, neighbor = ?, distance = ?,"
	" predicted_slowdown_pct = ?, predicted_power_ratio = ?,"
	" predicted_saving_pct = ?, reason = ?, suspended = ?, learnable = ?,"
	" ending = CASE WHEN ending = 'unknown'"
	" OR ?14 NOT IN ('unknown', 'completed') THEN ?14 ELSE ending END,"
	" predicted_node_saving_pct = ?, verified = ?, neighbors = ?,"
	" guard_slowdown_pct = ? WHERE id = ?";

static const char insert_move[] = "INSERT INTO move (run_id, at_s, from_mhz, "
				  "to_mhz, reason) VALUES (?, ?, ?, ?, ?)";

static const char label_workload[] =
	"UPDATE workload SET label = ? WHERE label IS NULL"
	" AND id = (SELECT workload_id FROM run WHERE id = ?)";

static const char update_from_node[] =
	"UPDATE run SET nodes_seen = nodes_seen + 1, gpu_count = gpu_count + "
	"?1,"
	" idle_gpus = idle_gpus + ?2, energy_j = energy_j + ?3,"
	" runtime_s = coalesce(max(runtime_s, ?4), runtime_s, ?4),"
	" ending = CASE WHEN ending IN ('unknown', 'completed')"
	" AND ?5 NOT IN ('unknown', 'completed') THEN ?5 ELSE ending END,"
	" disturbance = coalesce(disturbance, ?6, CASE"
	" WHEN gpu_model != ?7 THEN 'its nodes have different GPU models'"
	" WHEN cap_mhz IS NOT ?8 THEN 'its nodes had different caps' END),"
	" changed = changed OR ?10, host_source = coalesce(host_source, ?11),"
	" host_energy_j = coalesce(host_energy_j + ?12, host_energy_j, ?12)"
	" WHERE id = ?9 RETURNING nodes_seen = node_count";

static const char insert_node[] = "INSERT INTO run_node (run_id, node, "
				  "record_id, gpus) VALUES (?, ?, ?, ?)";

static const char select_segment[] =
	"SELECT profile FROM segment WHERE run_id = ? AND clock_mhz = ?";

static const char upsert_segment[] =
	"INSERT INTO segment (run_id, clock_mhz, duration_s, gpu_s, energy_j,"
	" progress, " PROFILE_COLUMNS ")"
	" VALUES (?, ?, ?, ?, ?, ?, " PROFILE_PARAMETERS ")"
	" ON CONFLICT DO UPDATE SET"
	" duration_s = max(duration_s, excluded.duration_s),"
	" gpu_s = gpu_s + excluded.gpu_s,"
	" progress = max(progress, excluded.progress),"
	" energy_j = energy_j + excluded.energy_j, " PROFILE_EXCLUDED;

static int create_run(struct store *store, const struct record *record,
		      int64_t *run_id, struct error *err)
{
	const struct hardware *hardware = &record->hardware;
	const struct goal *goal = &record->terms.goal;
	const struct job *job = &record->job;
	int64_t workload_id = 0;

	if (job->identity[0] &&
	    db_integer(store, upsert_workload,
		       DB_VALUES(db_text(job->identity), db_int(job->uid),
				 db_text(hardware->model),
				 db_int(hardware->simulated),
				 db_int(job->node_count),
				 db_int((int64_t)record->gpu_count),
				 db_text_or_null(job->user),
				 db_int(job->trusted), db_real(hardware->tdp_w),
				 db_int(hardware->min_mhz),
				 db_int(hardware->top_mhz),
				 db_text_or_null(hardware->driver),
				 db_real(record->run.started_at)),
		       &workload_id, err) < 0)
		return -1;
	return db_integer(
		store, insert_run,
		DB_VALUES(db_text(job->cluster), db_int(job->id),
			  db_int(job->restart), db_int(job->uid),
			  db_text_or_null(job->user),
			  db_text_or_null(job->account),
			  db_text_or_null(job->partition),
			  db_int_or_null(workload_id), db_text(hardware->model),
			  db_int(hardware->simulated), db_real(hardware->tdp_w),
			  db_real(hardware->power_limit_w),
			  db_int(hardware->top_mhz), db_int(job->node_count),
			  db_text(policy_names[goal->objective.policy]),
			  db_text(method_names[goal->method]),
			  db_int(record->terms.advisory),
			  db_int(record->terms.opted_in),
			  db_real(goal->slowdown_pct),
			  db_text(percentile_names[goal->power.percentile]),
			  db_real(goal->power.ratio),
			  db_int(record->decision.clock_mhz),
			  db_int_or_null(record->run.cap_mhz),
			  db_real(record->run.started_at)),
		run_id, err);
}

static int add_lead(struct store *store, const struct record *record,
		    int64_t run_id, struct error *err)
{
	const struct decision *decision = &record->decision;
	const struct job *job = &record->job;
	const char *colon = strchr(job->identity, ':');
	const char *suffix = colon ? colon + 1 : "";
	char label[WORKLOAD_NAME_SIZE];

	if (text_starts_with(job->identity, "tag:"))
		TEXT_COPY(label, suffix);
	else
		TEXT_FORMAT(label, "%.64s@%.*s", job->name, LABEL_DIGITS,
			    suffix);
	if (db_exec(store, label_workload,
		    DB_VALUES(db_text(label), db_int(run_id)), err) < 0)
		return -1;
	for (const struct move *move = record->moves;
	     move < record->moves + record->move_count; move++)
		if (db_exec(store, insert_move,
			    DB_VALUES(db_int(run_id), db_real(move->at_s),
				      db_int(move->from_mhz),
				      db_int(move->to_mhz),
				      db_text(move->reason)),
			    err) < 0)
			return -1;
	return db_exec(store, update_from_lead,
		       DB_VALUES(db_text_or_null(job->name),
				 db_int_or_null(job->array_id),
				 db_real(job->array_id ? (double)job->array_task
						       : NAN),
				 db_int_or_null(job->time_limit_s),
				 db_text_or_null(record->run.cap_method),
				 db_text_or_null(decision->neighbor),
				 db_real(decision->distance),
				 db_real(decision->slowdown_pct),
				 db_real(decision->power_ratio),
				 db_real(decision->saving_pct),
				 db_text(decision->reason),
				 db_int(record->run.suspended),
				 db_int(record->run.learnable),
				 db_text(ending_names[record->run.ending]),
				 db_real(decision->node_saving_pct),
				 db_int(decision->verified),
				 db_text_or_null(decision->neighbors),
				 db_real(record->run.guard_slowdown_pct),
				 db_int(run_id)),
		       err);
}

static int add_segment(struct store *store, const struct segment *segment,
		       size_t gpu_count, int64_t run_id, struct error *err)
{
	struct profile profile = segment->profile;

	if (db_sum_profiles(
		    store, select_segment,
		    DB_VALUES(db_int(run_id), db_int(segment->clock_mhz)),
		    &profile, err) < 0)
		return -1;
	return db_exec(
		store, upsert_segment,
		DB_VALUES(db_int(run_id), db_int(segment->clock_mhz),
			  db_real(segment->duration_s),
			  db_real(segment->duration_s * (double)gpu_count),
			  db_real(segment->energy_j),
			  db_real(segment->progress), db_profile(&profile)),
		err);
}

static int add_gpus(struct store *store, const struct record *record,
		    int64_t run_id, struct error *err)
{
	json_t *gpus = json_array();
	int rc = 0;

	for (const struct gpu_account *gpu = record->gpus;
	     gpu < record->gpus + record->gpu_count; gpu++)
		rc |= json_array_append_new(
			gpus, json_pack("{s:s, s:f, s:f, s:I}", "address",
					gpu->id.address, "energy_j",
					gpu->energy_j, "active_s",
					gpu->active_s, "rejected_readings",
					(json_int_t)gpu->rejected_readings));
	rc = rc ? fail_memory(err)
		: db_exec(store, insert_node,
			  DB_VALUES(db_int(run_id), db_text(record->job.node),
				    db_text(record->run.id), db_json(gpus)),
			  err);
	json_decref(gpus);
	return rc;
}

/* Sets *WHOLE if this was the last node of the run. */
static int add_node(struct store *store, const struct record *record,
		    int64_t run_id, int64_t *whole, struct error *err)
{
	const struct run *run = &record->run;
	int64_t idle_gpus = 0;
	double energy_j = 0;

	for (size_t i = 0; i < record->gpu_count; i++)
		idle_gpus += run->sampled && record->gpus[i].active_s == 0;
	for (size_t i = 0; i < record->segment_count; i++) {
		energy_j += record->segments[i].energy_j;
		if (add_segment(store, &record->segments[i], record->gpu_count,
				run_id, err) < 0)
			return -1;
	}
	if (add_gpus(store, record, run_id, err) < 0)
		return -1;
	return db_integer(
		store, update_from_node,
		DB_VALUES(db_int((int64_t)record->gpu_count), db_int(idle_gpus),
			  db_real(energy_j), db_real(run->runtime_s),
			  db_text(ending_names[run->ending]),
			  db_text_or_null(run->disturbance),
			  db_text(record->hardware.model),
			  db_int_or_null(run->cap_mhz), db_int(run_id),
			  db_int(run->changed),
			  db_text(run->host_source
					  ? host_source_names[run->host_source]
					  : NULL),
			  db_real(run->host_source ? run->host_energy_j : NAN)),
		whole, err);
}

static int merge(struct store *store, const struct record *record,
		 struct error *err)
{
	const struct job *job = &record->job;
	int64_t known = 0;
	int64_t run_id = 0;
	int64_t whole = 0;

	if (db_integer(store, find_record, DB_VALUES(db_text(record->run.id)),
		       &known, err) < 0)
		return -1;
	if (known)
		return 0;
	if (db_integer(store, find_open_run,
		       DB_VALUES(db_int(job->id), db_text(job->cluster),
				 db_int(job->restart), db_int(job->uid),
				 db_real(record->run.started_at),
				 db_text(job->node)),
		       &run_id, err) < 0 ||
	    (!run_id && create_run(store, record, &run_id, err) < 0) ||
	    (job->lead && add_lead(store, record, run_id, err) < 0) ||
	    add_node(store, record, run_id, &whole, err) < 0)
		return -1;
	return whole ? store_learn(store, run_id, &record->hardware, err) : 0;
}

int store_add_record(struct store *store, const struct record *record,
		     struct error *err)
{
	return store_begin(store, err) < 0
		       ? -1
		       : store_end(store, merge(store, record, err), err);
}
