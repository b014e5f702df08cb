/*
 * A batch is a file of records, one to a line. Its name, HASH-BYTES.jsonl,
 * comes from its content: a batch that is sent twice is one file, and one that
 * is still on its way can be told from one that is whole, whatever copies it.
 */
#ifndef MINOS_CLUSTER_BATCH_H
#define MINOS_CLUSTER_BATCH_H

#include "util/file.h"

/* A batch is closed at either of the first two, which keeps it under
 * the limit. */
#define BATCH_RECORDS 256
#define BATCH_FULL_BYTES (1 << 20)
#define RECORD_LIMIT_BYTES (4 << 20)
#define BATCH_LIMIT_BYTES (8 << 20)

/* Where a batch belongs, relative to the shared directory. */
struct path batch_name(const char *text, size_t size);

/* The size that a batch's file name promises; 0 for any other name. */
uint64_t batch_promised_bytes(const char *name);

#endif
