/* Applying a model. Both return an array of objects, or NULL. */
#ifndef MINOS_MODEL_ESTIMATE_H
#define MINOS_MODEL_ESTIMATE_H

#include "formats/input.h"
#include "model/model.h"

/*
 * For each row of the table: line, estimated_w, and measured_w if the table has
 * the model's target. OBSERVER may be NULL.
 */
json_t *estimate_table(const struct model *model, const char *path,
		       const struct observer *observer, struct error *err);

/* For COUNT periods from now on this node: timestamp and estimated_w. */
json_t *estimate_live(const struct model *model,
		      const struct host_settings *settings, uint32_t count,
		      double period_s, struct error *err);

#endif
