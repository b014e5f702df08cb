/* An NVIDIA GPU's energy, power, activity and clock, as readings. */
#ifndef MINOS_GPU_NVIDIA_SENSORS_H
#define MINOS_GPU_NVIDIA_SENSORS_H

#include "gpu/nvml.h"

struct nvidia_sensors;

/* Returns NULL on failure. */
struct nvidia_sensors *nvidia_sensors_open(nvml_device device,
					   struct error *err);
void nvidia_sensors_close(struct nvidia_sensors *sensors);

/* Repeats the last reading until there is a new one. */
int nvidia_sensors_read(struct nvidia_sensors *sensors, struct reading *reading,
			struct error *err);

#endif
