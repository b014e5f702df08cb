#include "cli/recall.h"

#include "store/names.h"

int recall_operand(const struct invocation *call, const char *gpu,
		   struct knowledge *knowledge, struct error *err)
{
	struct store *store = command_read_store(call, err);
	int64_t id;
	int rc = -1;

	*knowledge = (struct knowledge){ 0 };
	if (store && store_resolve_workload(store, call->operands[0], gpu, &id,
					    err) == 0)
		rc = store_recall_workload(store, id, knowledge, err);
	store_close(store);
	return rc;
}
