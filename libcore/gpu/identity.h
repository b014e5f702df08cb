/* The name of a GPU that holds across processes, libraries and reboots. */
#ifndef MINOS_GPU_IDENTITY_H
#define MINOS_GPU_IDENTITY_H

#include "config/settings.h"

/* On one node. Eight MI300X in CPX mode are 64. */
#define GPU_MAX 64
#define GPU_ADDRESS_SIZE 24

struct gpu_id {
	enum gpu_backend backend;
	/* The PCI address, as "0000:c1:00.0"; "sim0" and so on if simulated. */
	char address[GPU_ADDRESS_SIZE];
};

extern const struct field gpu_id_fields[];

bool gpu_id_equal(const struct gpu_id *a, const struct gpu_id *b);

#endif
