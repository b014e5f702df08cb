#include "cli/keeping.h"

#include <string.h>

#include "util/clock.h"
#include "util/log.h"
#include "util/text.h"

#define PUBLISH_S 60

static const struct column details[] = {
	{ "jobs", "Jobs removed", STYLE_WHOLE },
	{ "workloads", "Workloads removed", STYLE_WHOLE },
	COLUMN_END,
};

int keeping_open(const struct invocation *call, struct keeper *keeper,
		 struct error *err)
{
	static struct config config;

	*keeper = (struct keeper){ 0 };
	config = *call->config;
	log_open(config.node.log_file);
	if (!TEXT_COPY(config.store.path, call->store_path))
		return fail(err, "the store's path is too long");
	return keeper_open(keeper, &config, err);
}

bool keeping_is_of_site(const struct invocation *call)
{
	return strcmp(call->store_path, call->config->store.path) == 0;
}

int keeping_remove(const struct invocation *call, keeping_remover *remove,
		   struct error *err)
{
	struct removal removal;
	struct keeper keeper;
	json_t *result;
	int rc;

	/* On another host, an empty store would be published over the real one.
	 */
	if (!file_exists(call->store_path))
		return fail_errno(err, "cannot open the store %s",
				  call->store_path);
	rc = keeping_open(call, &keeper, err);
	if (rc == 0)
		rc = remove(call, &keeper, &removal, err);
	if (rc == 0 && keeping_is_of_site(call) &&
	    keeper_publish(&keeper, clock_after(PUBLISH_S), err) < 0)
		rc = fail_wrap(err, "removed from the store, but not yet from "
				    "what is published");
	keeper_close(&keeper);
	if (rc < 0)
		return -1;
	result = json_pack("{s:I, s:I}", "jobs", (json_int_t)removal.runs,
			   "workloads", (json_int_t)removal.workloads);
	return result ? output_object(call->format, result, details)
		      : fail_memory(err);
}
