/* A prolog's and an epilog's part in a job of several nodes (node/agreement.h).
 */
#ifndef MINOS_NODE_JOIN_H
#define MINOS_NODE_JOIN_H

#include "job/record.h"
#include "node/plan_file.h"

/* Whether the record's job has, or will have, an agreement. */
bool join_is_needed(const struct record *record);

/*
 * Replaces this node's decision and guard by those of the job's first prolog.
 * If this node cannot follow them, it decides for no cap, and tells the others.
 */
void join_agree(const struct config *config, struct record *record,
		struct node_plan *plan);

/* Has every node run uncapped. */
void join_object(const struct config *config, const struct job *job,
		 const char *cause);

/* Removes the agreement, on the lead node. */
void join_leave(const struct config *config, const struct job *job);

#endif
