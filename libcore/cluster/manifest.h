/* The small file that says which snapshot is current, and as of when. */
#ifndef MINOS_CLUSTER_MANIFEST_H
#define MINOS_CLUSTER_MANIFEST_H

#include "util/file.h"

#define SHARED_MANIFEST "snapshots/current.json"
/* A node's copies, under [node] state_dir. */
#define NODE_MANIFEST "snapshot.json"
#define NODE_SNAPSHOT "snapshot.db"

struct manifest {
	uint64_t generation; /* names the snapshot; none is used twice */
	uint64_t bytes;
	/* When ingest last ran and stood by it, in seconds since 1970. */
	double confirmed_at;
};

/* On failure errno is ENOENT for a missing file. */
int manifest_load(struct manifest *manifest, const char *path,
		  struct error *err);
int manifest_save(const struct manifest *manifest, const char *path,
		  struct error *err);

double manifest_age_s(const struct manifest *manifest);

#endif
