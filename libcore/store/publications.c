#include "store/publications.h"

#include "store/db.h"
#include "util/array.h"
#include "util/clock.h"

/* With abs, a clock that was set back delays nothing. */
static const char select_due[] =
	"SELECT audience, changes FROM publication WHERE audience BETWEEN ?"
	" AND ? AND changes > 0 AND abs(? - published_at) >= ?"
	" ORDER BY published_at, audience";

static const char update_published[] =
	"UPDATE publication SET changes = changes - ?, published_at = ?"
	" WHERE audience = ?";

static const char update_due[] =
	"UPDATE publication SET changes = changes + 1, published_at = 0"
	" WHERE audience BETWEEN ? AND ?";

static int add_publication(sqlite3_stmt *row, void *context, struct error *err)
{
	struct publication_list *list = context;
	struct publication *items =
		array_grow(list->items, list->count, sizeof(*items));

	if (!items)
		return fail_memory(err);
	list->items = items;
	items[list->count].audience = sqlite3_column_int64(row, 0);
	items[list->count++].changes = sqlite3_column_int64(row, 1);
	return 0;
}

int store_list_due(struct store *store, int64_t first, int64_t last,
		   double interval_s, struct publication_list *list,
		   struct error *err)
{
	*list = (struct publication_list){ 0 };
	return db_each(store, select_due,
		       DB_VALUES(db_int(first), db_int(last),
				 db_real(clock_epoch_s()), db_real(interval_s)),
		       add_publication, list, err);
}

int store_mark_published(struct store *store,
			 const struct publication_list *list, struct error *err)
{
	int rc = 0;

	if (!list->count)
		return 0;
	if (store_begin(store, err) < 0)
		return -1;
	for (size_t i = 0; rc == 0 && i < list->count; i++)
		rc = db_exec(store, update_published,
			     DB_VALUES(db_int(list->items[i].changes),
				       db_real(clock_epoch_s()),
				       db_int(list->items[i].audience)),
			     err);
	return store_end(store, rc, err);
}

int store_mark_due(struct store *store, int64_t first, int64_t last,
		   struct error *err)
{
	return db_exec(store, update_due,
		       DB_VALUES(db_int(first), db_int(last)), err);
}
