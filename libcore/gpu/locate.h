/* From the GPU indexes of a job to the devices that they mean. */
#ifndef MINOS_GPU_LOCATE_H
#define MINOS_GPU_LOCATE_H

#include "gpu/gpu.h"
#include "gpu/gres.h"

struct gpu_claim {
	struct gpu_id ids[GPU_MAX]; /* each device once */
	size_t count;
	/* Why another job may be using their clocks too; NULL if none can. */
	const char *sharing;
};

/*
 * INDEXES is a list such as "1,2". With GRES they are Slurm's; with NULL they
 * count this node's GPUs in order of address, and "" means all. A map in
 * minos.conf overrides both.
 */
int gpu_locate(const struct config *config, const struct gres *gres,
	       const char *indexes, struct gpu_claim *claim, struct error *err);

#endif
