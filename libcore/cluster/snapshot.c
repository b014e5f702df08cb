#include "cluster/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cluster/manifest.h"
#include "cluster/spool.h"
#include "node/state.h"
#include "store/publications.h"
#include "util/clock.h"

/* Larger ones come less often, which bounds what all the nodes copy. */
#define FULL_RATE_BYTES (8 << 20)

static struct path snapshot_name(uint64_t generation)
{
	return path_of("snapshots/%" PRIu64 ".db", generation);
}

static bool has_size(const char *path, uint64_t bytes)
{
	struct stat status;

	return stat(path, &status) == 0 && (uint64_t)status.st_size == bytes;
}

struct shelf {
	const struct config *config;
	struct manifest manifest;
	uint64_t previous; /* kept, because nodes may still be copying it */
};

static struct path shelved_path(const struct shelf *shelf, uint64_t generation)
{
	return shared_path(shelf->config, snapshot_name(generation).text);
}

/* Leaves the generation 0 unless both the manifest and its file are there. */
static void find_current(struct shelf *shelf)
{
	struct manifest *manifest = &shelf->manifest;
	struct error ignored;

	manifest_load(manifest,
		      shared_path(shelf->config, SHARED_MANIFEST).text,
		      &ignored);
	shelf->previous = manifest->generation;
	if (!has_size(shelved_path(shelf, manifest->generation).text,
		      manifest->bytes))
		manifest->generation = 0;
}

static int remove_if_outdated(const char *name, void *context,
			      struct error *err)
{
	const struct shelf *shelf = context;
	uint64_t generation = strtoull(name, NULL, 10);

	(void)err;
	if (generation && generation != shelf->previous)
		unlink(shelved_path(shelf, generation).text);
	return 0;
}

/* Generations are times, so that a store from a backup reuses none. */
static int shelve(struct shelf *shelf, const struct extract *extract,
		  struct error *err)
{
	struct path dir = shared_path(shelf->config, "snapshots");
	struct manifest *manifest = &shelf->manifest;
	uint64_t now_ms = (uint64_t)(clock_epoch_s() * 1000);

	spool_tidy(dir.text);
	if (dir_each(dir.text, remove_if_outdated, shelf, err) < 0)
		return -1;
	manifest->generation =
		now_ms > shelf->previous ? now_ms : shelf->previous + 1;
	manifest->bytes = extract->size;
	return file_replace(shelved_path(shelf, manifest->generation).text,
			    extract->bytes, extract->size,
			    FILE_SURVIVES_POWER_LOSS, err);
}

static int announce(const struct shared *shared, struct shelf *shelf,
		    const struct extract *extract, struct error *err)
{
	int rc = 0;

	if (shared_enter(shared, "snapshots", err) < 0)
		return -1;
	shelf->manifest.confirmed_at = clock_epoch_s();
	if ((extract->bytes && shelve(shelf, extract, err) < 0) ||
	    manifest_save(&shelf->manifest,
			  shared_path(shelf->config, SHARED_MANIFEST).text,
			  err) < 0)
		rc = -1;
	return account_resume(rc, err);
}

static double interval_s(const struct shelf *shelf)
{
	return shelf->config->cluster.snapshot_s *
	       fmax(1, (double)shelf->manifest.bytes / FULL_RATE_BYTES);
}

int snapshot_publish(const struct shared *shared, struct store *store,
		     bool *published, struct error *err)
{
	struct shelf shelf = { .config = shared->config };
	struct publication_list due = { 0 };
	struct extract extract = { 0 };
	int rc = -1;

	if (shared_enter(shared, "snapshots", err) < 0)
		return -1;
	find_current(&shelf);
	if (account_resume(0, err) < 0 ||
	    (!shelf.manifest.generation &&
	     store_mark_due(store, AUDIENCE_NODES, AUDIENCE_NODES, err) < 0))
		return -1;
	if (store_list_due(store, AUDIENCE_NODES, AUDIENCE_NODES,
			   interval_s(&shelf), &due, err) == 0 &&
	    (!due.count ||
	     store_extract(store, AUDIENCE_NODES, 0, &extract, err) == 0) &&
	    announce(shared, &shelf, &extract, err) == 0)
		rc = store_mark_published(store, &due, err);
	*published = rc == 0 && due.count;
	extract_clear(&extract);
	free(due.items);
	return rc < 0 ? fail_wrap(err, "cannot publish the snapshot") : 0;
}

static int check_opens(const char *path, enum store_access access,
		       struct error *err)
{
	struct store *store = store_open(path, access, err);

	store_close(store);
	return store ? 0 : -1;
}

static int install(const char *from, const char *to, struct error *err)
{
	int fd = open(from, O_RDONLY | O_CLOEXEC);
	bool done = fd >= 0 && fsync(fd) == 0 && rename(from, to) == 0;

	file_close(&fd);
	return done ? 0 : fail_errno(err, "cannot write %s", to);
}

/* A prolog that has the old copy open keeps reading it undisturbed. */
static int fetch_copy(const struct transport *transport,
		      const struct manifest *manifest, const char *incoming,
		      const char *path, struct error *err)
{
	struct path name = snapshot_name(manifest->generation);

	if (transport_fetch(transport, name.text, incoming, err) < 0)
		return -1;
	if (!has_size(incoming, manifest->bytes))
		return fail(err, "%s did not arrive whole", name.text);
	/* This migrates the snapshot of a store host that is not upgraded yet.
	 */
	if (check_opens(incoming, STORE_READ, err) < 0)
		return fail_wrap(err, "%s", name.text);
	return install(incoming, path, err);
}

int snapshot_fetch(const struct transport *transport, bool *fetched,
		   struct error *err)
{
	const struct config *config = transport->shared.config;
	struct path incoming = state_path(config, "incoming");
	struct path copy = state_path(config, NODE_SNAPSHOT);
	struct path note = state_path(config, NODE_MANIFEST);
	struct manifest offered;
	struct manifest held;
	struct error ignored;
	int rc = -1;

	manifest_load(&held, note.text, &ignored);
	if (transport_fetch(transport, SHARED_MANIFEST, incoming.text, err) <
		    0 ||
	    manifest_load(&offered, incoming.text, err) < 0)
		goto out;
	*fetched = offered.generation != held.generation ||
		   check_opens(copy.text, STORE_IMMUTABLE, &ignored) < 0;
	if (!*fetched ||
	    fetch_copy(transport, &offered, incoming.text, copy.text, err) == 0)
		rc = manifest_save(&offered, note.text, err);
out:
	unlink(incoming.text);
	return rc;
}
