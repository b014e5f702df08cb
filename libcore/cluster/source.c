#include "cluster/source.h"

#include <errno.h>

#include "cluster/manifest.h"
#include "cluster/shared.h"
#include "node/state.h"

/* A node that is cut off cannot learn that a cap has proved wrong. */
static int check_fresh(const struct config *config, struct error *err)
{
	struct manifest manifest;

	if (manifest_load(&manifest, state_path(config, NODE_MANIFEST).text,
			  err) < 0)
		return errno == ENOENT
			       ? fail(err, "this node has no snapshot yet")
			       : -1;
	if (manifest_age_s(&manifest) > config->cluster.stale_s)
		return fail(err,
			    "this node's snapshot is stale (%.1f hours old)",
			    manifest_age_s(&manifest) / 3600);
	return 0;
}

struct store *cluster_open_source(const struct config *config,
				  struct error *err)
{
	if (cluster_is_configured(config))
		return check_fresh(config, err) < 0
			       ? NULL
			       : store_open(
					 state_path(config, NODE_SNAPSHOT).text,
					 STORE_IMMUTABLE, err);
	if (dir_make_trusted(path_parent(config->store.path).text, 0755, err) <
	    0)
		return NULL;
	return store_open(config->store.path, STORE_READ, err);
}
