/* Every sample of one GPU, unfiltered, as CSV that "minos analyze" reads. */
#ifndef MINOS_SAMPLER_TRACE_H
#define MINOS_SAMPLER_TRACE_H

#include "job/record.h"

struct trace;

/*
 * Creates a file in the site's trace_dir that only the job's owner can read.
 * Returns NULL on failure.
 */
struct trace *trace_open(const struct config *config, const struct job *job,
			 const struct gpu_id *gpu, struct error *err);

/* Does nothing once the file has reached the site's limit. */
void trace_add(struct trace *trace, const struct sample *sample,
	       uint32_t clock_mhz);

void trace_close(struct trace *trace);

#endif
