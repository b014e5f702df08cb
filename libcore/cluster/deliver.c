#include "node/outbox.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "node/state.h"
#include "store/runs.h"
#include "util/log.h"
#include "util/text.h"

struct delivery {
	const struct config *config;
	struct store *store;
	struct record record;
};

static int deliver(const char *name, void *context, struct error *err)
{
	struct delivery *delivery = context;
	const struct config *config = delivery->config;
	struct path path =
		path_of("%s/outbox/%s", config->node.state_dir, name);

	if (!text_ends_with(name, ".json"))
		return 0;
	if (record_load(&delivery->record, path.text, err) < 0) {
		/* Another epilog may have delivered it meanwhile. */
		if (errno != EINVAL)
			return errno == ENOENT ? 0 : -1;
		log_error(0, "setting a record aside: %s", err->text);
		rename(path.text, path_of("%s.bad", path.text).text);
		return 0;
	}
	if (!delivery->store &&
	    dir_make_trusted(path_parent(config->store.path).text, 0755, err) ==
		    0)
		delivery->store =
			store_open(config->store.path, STORE_WRITE, err);
	if (!delivery->store ||
	    store_add_record(delivery->store, &delivery->record, err) < 0)
		return -1;
	unlink(path.text);
	return 0;
}

int outbox_deliver(const struct config *config, struct error *err)
{
	struct delivery *delivery = calloc(1, sizeof(*delivery));
	int rc;

	if (!delivery)
		return fail_memory(err);
	delivery->config = config;
	rc = dir_each(state_path(config, "outbox").text, deliver, delivery,
		      err);
	store_close(delivery->store);
	free(delivery);
	return rc;
}
