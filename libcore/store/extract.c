/*
 * An extract is built up from nothing in memory, so that no free page can hold
 * what its audience may not see. Runs and workloads are chosen here. Any other
 * table follows its workload_id or run_id, or else stays empty.
 */
#include "store/db.h"
#include "store/publications.h"

/* Triggers only serve the store itself, and an admin's own would fire here. */
static const char select_schema[] =
	"SELECT sql FROM source.sqlite_master WHERE sql IS NOT NULL"
	" AND type != 'trigger' AND name NOT GLOB 'sqlite_*'"
	" ORDER BY type != 'table', rowid";

/*
 * Yields the start of a statement that copies workloads without their owners'
 * words. A column of text that is not named here is left out, so that adding
 * one to the table discloses nothing. ?1 is whether it is for the nodes, which
 * look jobs up by uid and identity.
 */
static const char write_anonymous_copy[] =
	"SELECT 'INSERT INTO main.workload (' || group_concat(name) ||"
	" ') SELECT ' || group_concat(CASE"
	" WHEN name = 'identity' THEN iif(?1, 'digest(identity)', 'id')"
	" WHEN name = 'uid' THEN iif(?1, 'uid', 'min(uid, 0)')"
	" WHEN name = 'last_run_at' THEN iif(?1, name, 'NULL')"
	" ELSE name END) || ' FROM source.workload AS w WHERE ' || iif(?1,"
	" 'EXISTS (SELECT 1 FROM source.point WHERE workload_id = w.id)',"
	" 'is_reference AND id NOT IN (SELECT id FROM main.workload)')"
	" FROM pragma_table_info('workload', 'main') WHERE type != 'TEXT'"
	" OR name IN ('identity', 'gpu_model', 'public_name', 'app', 'driver',"
	" 'util_source')";

static const char write_dependent_copies[] =
	"SELECT format('INSERT INTO main.\"%w\" SELECT * FROM source.\"%w\""
	" WHERE %s IN (SELECT id FROM main.%s)', t.name, t.name, max(c.name),"
	" replace(max(c.name), '_id', '')) FROM main.sqlite_master AS t,"
	" pragma_table_info(t.name, 'main') AS c WHERE t.type = 'table'"
	" AND t.name NOT IN ('run', 'timeline')"
	" AND c.name IN ('run_id', 'workload_id')"
	" GROUP BY t.name";

/* The workloads of a user's latest runs are among their latest workloads. */
static const char *const copy_own[] = {
	"INSERT INTO main.run SELECT * FROM source.run WHERE uid = ?1"
	" ORDER BY started_at DESC LIMIT ?2",
	"INSERT INTO main.workload SELECT * FROM source.workload WHERE uid = ?1"
	" ORDER BY last_run_at DESC LIMIT ?2",
	NULL,
};

/* These are most of a run's bytes, so only the very latest are copied. */
static const char copy_timelines[] =
	"INSERT INTO main.timeline SELECT * FROM source.timeline WHERE run_id "
	"IN"
	" (SELECT id FROM main.run ORDER BY started_at DESC LIMIT 50)";

static const char copy_models[] =
	"INSERT INTO main.gpu_model SELECT * FROM source.gpu_model";

static int run_statement(sqlite3_stmt *row, void *copy, struct error *err)
{
	return db_script(copy, (const char *)sqlite3_column_text(row, 0), err);
}

static int fill(struct store *copy, int64_t audience, uint32_t limit,
		struct error *err)
{
	if (db_script(copy, "PRAGMA foreign_keys = OFF; BEGIN", err) < 0 ||
	    db_each(copy, select_schema, NULL, run_statement, copy, err) < 0 ||
	    db_stamp(copy, err) < 0 ||
	    (audience >= 0 &&
	     db_exec_all(copy, copy_own,
			 DB_VALUES(db_int(audience), db_int(limit)), err) < 0))
		return -1;
	if (db_each(copy, write_anonymous_copy,
		    DB_VALUES(db_int(audience == AUDIENCE_NODES)),
		    run_statement, copy, err) < 0 ||
	    db_each(copy, write_dependent_copies, NULL, run_statement, copy,
		    err) < 0 ||
	    db_exec(copy, copy_timelines, NULL, err) < 0 ||
	    db_exec(copy, copy_models, NULL, err) < 0)
		return -1;
	return db_script(copy, "COMMIT", err);
}

int store_extract(struct store *store, int64_t audience, uint32_t limit,
		  struct extract *extract, struct error *err)
{
	struct store *copy = db_connect(store->path.text, ":memory:", err);
	const char *source = sqlite3_db_filename(store->db, "main");
	sqlite3_int64 size = 0;
	int rc = -1;

	*extract = (struct extract){ 0 };
	if (copy &&
	    db_exec(copy, "ATTACH ? AS source", DB_VALUES(db_text(source)),
		    err) == 0 &&
	    fill(copy, audience, limit, err) == 0) {
		extract->bytes = sqlite3_serialize(copy->db, "main", &size, 0);
		extract->size = (size_t)size;
		rc = extract->bytes ? 0 : fail_memory(err);
	}
	store_close(copy);
	return rc;
}

void extract_clear(struct extract *extract)
{
	sqlite3_free(extract->bytes);
	*extract = (struct extract){ 0 };
}
