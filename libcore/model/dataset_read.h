/* The first half of dataset_load. */
#ifndef MINOS_MODEL_DATASET_READ_H
#define MINOS_MODEL_DATASET_READ_H

#include "model/dataset.h"

/*
 * Fills the variables' names and families, marks those that hold text, and
 * reads the rows into their benchmarks: one, if there is no group column.
 */
int dataset_read(struct dataset *dataset, const struct dataset_request *request,
		 struct error *err);

#endif
