/* What slurm.conf and gres.conf say about one node's GPUs. */
#ifndef MINOS_GPU_GRES_H
#define MINOS_GPU_GRES_H

#include <sys/types.h>

#include "gpu/identity.h"

struct gres {
	/* By Slurm's index, which is the order of gres.conf; 0 for no device.
	 */
	dev_t devices[GPU_MAX];
	size_t count;
	bool autodetect;    /* a vendor's library gives the order instead */
	char detector[16];  /* AutoDetect's value then, such as "nvml" */
	bool shared;	    /* the node offers shards or MPS */
	bool sets_gpu_freq; /* GpuFreqDef makes every srun step reset the clock
			     */
};

/* gres.conf lies beside SLURM_CONF, and may be absent. */
int gres_read(const char *slurm_conf, const char *node, struct gres *gres,
	      struct error *err);

/* Where this process's Slurm keeps slurm.conf. */
const char *gres_slurm_conf(void);

#endif
