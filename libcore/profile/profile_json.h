/* The one stored form of a profile, in records, the store and exports. */
#ifndef MINOS_PROFILE_PROFILE_JSON_H
#define MINOS_PROFILE_PROFILE_JSON_H

#include "profile/profile.h"
#include "util/json.h"

/* NULL if memory is short. */
json_t *profile_to_json(const struct profile *profile);

int profile_from_json(const json_t *json, struct profile *profile,
		      struct error *err);

#endif
