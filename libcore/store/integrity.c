#include "store/integrity.h"

#include "store/db.h"

int store_verify(struct store *store, struct error *err)
{
	int64_t faults = 0;

	if (db_integer(store,
		       "SELECT count(*) FROM pragma_quick_check "
		       "WHERE quick_check != 'ok'",
		       NULL, &faults, err) < 0)
		return -1;
	return faults ? fail(err, "%s is damaged", store->path.text) : 0;
}
