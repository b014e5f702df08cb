/*
 * A file in which a job may keep a count of its progress, such as its step
 * number. It is the job's to write, so its content is only ever a number to us.
 */
#ifndef MINOS_NODE_PROGRESS_H
#define MINOS_NODE_PROGRESS_H

#include "job/job.h"
#include "util/file.h"

#define PROGRESS_VARIABLE "MINOS_PROGRESS_FILE"

/* Creates the file, and returns a descriptor for progress_read, or -1. */
int progress_create(const struct config *config, const struct job *job);

/* NAN unless the file holds a number. */
double progress_read(int fd);

/* "" if the job has no such file. */
struct path progress_path(const struct config *config, uint32_t job_id);

#endif
