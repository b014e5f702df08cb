#include "cluster/manifest.h"

#include <errno.h>
#include <math.h>

#include "util/clock.h"
#include "util/json.h"

static const struct field manifest_fields[] = {
	FIELD(struct manifest, generation),
	FIELD(struct manifest, bytes),
	FIELD_RANGE(struct manifest, confirmed_at, 0, 1e11),
	FIELD_END,
};

int manifest_load(struct manifest *manifest, const char *path,
		  struct error *err)
{
	json_t *json = json_read_file(path, err);
	int rc;

	*manifest = (struct manifest){ 0 };
	if (!json)
		return -1;
	rc = json_to_fields(json, manifest_fields, manifest, err);
	json_decref(json);
	if (rc == 0 && manifest->generation && manifest->confirmed_at > 0)
		return 0;
	*manifest = (struct manifest){ 0 };
	errno = EINVAL;
	return fail(err, "%s does not describe a snapshot", path);
}

int manifest_save(const struct manifest *manifest, const char *path,
		  struct error *err)
{
	return json_write_file(path,
			       json_from_fields(manifest_fields, manifest),
			       FILE_SURVIVES_POWER_LOSS, err);
}

double manifest_age_s(const struct manifest *manifest)
{
	return fmax(0, clock_epoch_s() - manifest->confirmed_at);
}
