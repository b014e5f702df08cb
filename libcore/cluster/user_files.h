/*
 * What users read instead of the store: users/UID.db, which only its user can
 * read, and users/references.db for those who have run nothing yet. They are
 * only ever replaced, never read back, so what a user does to theirs harms
 * nobody.
 */
#ifndef MINOS_CLUSTER_USER_FILES_H
#define MINOS_CLUSTER_USER_FILES_H

#include "cluster/shared.h"
#include "store/store.h"

/*
 * Replaces the files that are due, the oldest first, until the deadline. One
 * that fails stays due and does not stop the others. Only root can make a file
 * for another user, and root, who reads the store, gets none.
 */
int user_files_publish(const struct shared *shared, struct store *store,
		       uint64_t deadline_ns, uint64_t *published,
		       struct error *err);

/* The caller's file. NULL on failure, with errno ENOENT if there is none. */
struct store *user_files_open(const struct config *config, struct error *err);

#endif
