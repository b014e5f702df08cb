/* Classes as JSON; docs/report.md lists the keys. */
#ifndef MINOS_CLASSES_CLASSES_JSON_H
#define MINOS_CLASSES_CLASSES_JSON_H

#include "classes/classes.h"
#include "util/json.h"

/* CLASSES were found in SET. NULL if memory is short. */
json_t *classes_to_json(const struct classes *classes,
			const struct workload_set *set);

#endif
