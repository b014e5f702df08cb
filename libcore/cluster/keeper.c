#include "cluster/keeper.h"

#include "cluster/snapshot.h"
#include "cluster/user_files.h"
#include "node/state.h"
#include "store/runs.h"

int keeper_open(struct keeper *keeper, const struct config *config,
		struct error *err)
{
	*keeper = (struct keeper){ 0 };
	if (shared_init(&keeper->shared, config, err) < 0 ||
	    dir_make_trusted(path_parent(config->store.path).text, 0755, err) <
		    0)
		return -1;
	keeper->store = store_open(config->store.path, STORE_WRITE, err);
	if (!keeper->store)
		return -1;
	return cluster_is_configured(config)
		       ? shared_prepare(&keeper->shared, err)
		       : 0;
}

void keeper_close(struct keeper *keeper)
{
	store_close(keeper->store);
	keeper->store = NULL;
}

int keeper_take_records(struct keeper *keeper, struct error *err)
{
	const struct config *config = keeper->shared.config;
	bool cluster = cluster_is_configured(config);
	struct path dir =
		cluster ? shared_path(config, "inbox") : state_outbox(config);

	if ((!cluster && state_prepare(config, err) < 0) ||
	    intake_drain(&keeper->shared, keeper->store, dir.text,
			 &keeper->intake, err) < 0)
		return -1;
	return store_close_overdue(keeper->store, config->cluster.overdue_s,
				   &keeper->closed_runs, err);
}

int keeper_publish(struct keeper *keeper, uint64_t deadline_ns,
		   struct error *err)
{
	const struct shared *shared = &keeper->shared;
	/* Or an older extract could land on a newer one. */
	int lock = file_lock(
		path_of("%s-publish.lock", shared->config->store.path).text,
		deadline_ns, err);
	int rc = 0;

	if (lock < 0)
		return -1;
	if (cluster_is_configured(shared->config))
		rc = snapshot_publish(shared, keeper->store, &keeper->snapshot,
				      err);
	if (rc == 0)
		rc = user_files_publish(shared, keeper->store, deadline_ns,
					&keeper->user_files, err);
	file_close(&lock);
	return rc;
}
