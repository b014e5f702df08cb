#include "cli/show_array.h"

#include <stdio.h>

#include "cli/stream.h"
#include "cli/totals.h"
#include "store/selection.h"
#include "util/text.h"

static const struct column task_columns[] = {
	{ "job", "TASK", STYLE_TEXT },
	{ "cap_mhz", "CAP", STYLE_WHOLE },
	{ "runtime_s", "TIME", STYLE_DURATION },
	{ "slowdown_pct", "SLOWER", STYLE_PERCENT },
	{ "energy_j", "ENERGY", STYLE_ENERGY },
	{ "estimated_saving_pct", "EST.SAVING", STYLE_PERCENT },
	{ "missed", "MISSED", STYLE_ALARM },
	{ "ending", "ENDING", STYLE_TEXT },
	COLUMN_END,
};

static const struct column array_details[] = {
	{ "array_id", "Array", STYLE_WHOLE },
	{ "name", "Name", STYLE_TEXT },
	{ "user", "User", STYLE_TEXT },
	{ "workload", "Workload", STYLE_TEXT },
	{ "policy", "Policy", STYLE_TEXT },
	COLUMN_END,
};

/* Takes over TASKS. */
static int print_json(const json_t *task, json_t *totals, struct cursor *tasks,
		      struct error *err)
{
	json_t *rows = cursor_collect(tasks, err);
	json_t *array;

	if (!rows)
		return -1;
	array = json_object();
	for (const struct column *each = array_details; each->key; each++)
		json_object_set(array, each->key,
				json_object_get(task, each->key));
	if (json_object_update_new(array, json_pack("{s:O, s:o}", "totals",
						    totals, "tasks", rows)) ==
	    0)
		return output_object(FORMAT_JSON, array, NULL);
	json_decref(array);
	return fail_memory(err);
}

/* Likewise. */
static int print_text(const json_t *task, const json_t *totals,
		      struct cursor *tasks, struct error *err)
{
	json_t *row;
	size_t i;
	int rc;

	if (!tasks)
		return -1;
	output_details(task, array_details);
	json_array_foreach (totals, i, row)
		totals_print(row, false);
	putchar('\n');
	rc = stream_table(tasks, task_columns, true, err);
	cursor_close(tasks);
	return rc;
}

int show_array(const struct invocation *call, struct store *store,
	       const json_t *task, struct error *err)
{
	static const struct arrangement whole = { 0 };
	static const struct arrangement by_task = { .sort = "array_task" };
	struct selection selection = { 0 };
	struct cursor *tasks;
	json_t *totals;
	int rc;

	/* An id comes round again, and may have been another user's. */
	TEXT_COPY(selection.users,
		  cell_format(json_object_get(task, "uid"), STYLE_WHOLE).text);
	TEXT_COPY(selection.jobs,
		  cell_format(json_object_get(task, "array_id"), STYLE_WHOLE)
			  .text);
	totals = cursor_collect(store_select_totals(store, &selection,
						    GROUPING_NONE, &whole, err),
				err);
	if (!totals)
		return -1;
	tasks = store_select_jobs(store, &selection, &by_task, err);
	rc = call->format == FORMAT_JSON ? print_json(task, totals, tasks, err)
					 : print_text(task, totals, tasks, err);
	json_decref(totals);
	return rc;
}
