#include "gpu/identity.h"

#include <string.h>

const struct field gpu_id_fields[] = {
	FIELD_ENUM(struct gpu_id, backend, gpu_backend_names),
	FIELD(struct gpu_id, address),
	FIELD_END,
};

bool gpu_id_equal(const struct gpu_id *a, const struct gpu_id *b)
{
	return a->backend == b->backend && strcmp(a->address, b->address) == 0;
}
