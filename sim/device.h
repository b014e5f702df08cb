/*
 * A simulated GPU in real time: a file that the job's program, the prolog and
 * the sampler share. Whoever locks it brings it up to the present, so no
 * process has to run for its counters to move.
 */
#ifndef MINOS_SIM_DEVICE_H
#define MINOS_SIM_DEVICE_H

#include "config/settings.h"
#include "sim/gpu.h"

struct sim_device {
	int fd;
	const struct simulated_settings *hardware;
};

/*
 * Opens GPU INDEX of this node, creating it idle. Like a real device file it is
 * open to every user. After a failure it may still be closed.
 */
int sim_device_open(struct sim_device *device, const struct config *config,
		    uint32_t index, struct error *err);
void sim_device_close(struct sim_device *device);

/* A lock that succeeds must be followed by an unlock, which stores GPU. */
int sim_device_lock(struct sim_device *device, struct sim_gpu *gpu,
		    struct error *err);
int sim_device_unlock(struct sim_device *device, const struct sim_gpu *gpu,
		      struct error *err);

/* How far ahead a program may book the GPU; if it dies, the GPU then idles. */
#define SIM_DEVICE_BOOKING_MS 250

#endif
