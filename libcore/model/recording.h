/* One run of a load, with some features and perhaps the power. */
#ifndef MINOS_MODEL_RECORDING_H
#define MINOS_MODEL_RECORDING_H

#include "model/gpu_draw.h"
#include "model/inventory.h"
#include "model/sensors.h"
#include "model/series.h"

struct load {
	char *const *argv; /* NULL for an idle node */
	double limit_s;	   /* then it gets SIGTERM; INFINITY waits for it */
	double period_s;
};

/* What gives the reference power. */
struct reference {
	struct sensors wattmeter; /* one, or none */
	struct gpu_draw gpus;	  /* to be taken from it */
};

/*
 * Samples are timed from the load's start, at the middle of the interval that
 * they cover. Each has the features, then the wattmeter, then the GPUs' watts.
 */
struct recording {
	struct series series;
	size_t feature_count;
	double start_epoch_s;
	double duration_s;
};

/*
 * Runs the load, with its output on standard error. Fails if it does. REFERENCE
 * may be NULL. Clear the series after a failure too.
 */
int recording_make(struct recording *recording, const struct load *load,
		   const struct host_settings *settings,
		   const struct feature_list *features,
		   struct reference *reference, struct error *err);

#endif
