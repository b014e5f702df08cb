#include "sim/device.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"

int sim_device_open(struct sim_device *device, const struct config *config,
		    uint32_t index, struct error *err)
{
	struct path path = path_of("%s/%s-gpu%u", config->simulated.dir,
				   config->node.name, index);
	int flags = O_RDWR | O_CLOEXEC | O_NOFOLLOW;

	*device = (struct sim_device){ open(path.text, flags),
				       &config->simulated };
	if (device->fd >= 0)
		return 0;
	if (dir_make(config->simulated.dir, 0755, err) < 0)
		return -1;
	device->fd = open(path.text, flags | O_CREAT, 0600);
	if (device->fd < 0 || fchmod(device->fd, 0666) < 0)
		return fail_errno(err, "cannot open %s", path.text);
	return 0;
}

void sim_device_close(struct sim_device *device)
{
	file_close(&device->fd);
}

int sim_device_lock(struct sim_device *device, struct sim_gpu *gpu,
		    struct error *err)
{
	uint64_t now_ms;

	if (flock(device->fd, LOCK_EX) < 0)
		return fail_errno(err, "cannot lock the simulated GPU");
	now_ms = clock_now_ns() / NS_PER_MS;
	/* A new file, one from an earlier boot, or one that was scribbled on.
	 */
	if (pread(device->fd, gpu, sizeof(*gpu), 0) != sizeof(*gpu) ||
	    gpu->now_ms > now_ms ||
	    gpu->load_until_ms > gpu->now_ms + SIM_DEVICE_BOOKING_MS)
		*gpu = (struct sim_gpu){ .now_ms = now_ms };
	gpu->idle_w = device->hardware->idle_w;
	sim_gpu_advance(gpu, now_ms);
	return 0;
}

int sim_device_unlock(struct sim_device *device, const struct sim_gpu *gpu,
		      struct error *err)
{
	int rc = pwrite(device->fd, gpu, sizeof(*gpu), 0) == sizeof(*gpu)
			 ? 0
			 : fail_errno(err, "cannot write the simulated GPU");

	flock(device->fd, LOCK_UN);
	return rc;
}
