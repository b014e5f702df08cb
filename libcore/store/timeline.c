#include "store/timeline.h"

#include "store/db.h"

static const char insert_point[] =
	"INSERT OR REPLACE INTO timeline (run_id, at_s, duration_s, mean_w, "
	"peak_w) VALUES (?, ?, ?, ?, ?)";

int store_add_timeline(struct store *store, int64_t run_id,
		       const struct timeline *timeline, struct error *err)
{
	double at_s = 0;

	for (const struct timeline_point *point = timeline->points;
	     point < timeline->points + timeline->count; point++) {
		if (db_exec(store, insert_point,
			    DB_VALUES(db_int(run_id), db_real(at_s),
				      db_real(point->duration_s),
				      db_int(point->mean_w),
				      db_int(point->peak_w)),
			    err) < 0)
			return -1;
		at_s += point->duration_s;
	}
	return 0;
}
