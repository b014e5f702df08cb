/* The lines of slurm.conf and gres.conf, read as Slurm reads them. */
#ifndef MINOS_GPU_SLURM_CONF_H
#define MINOS_GPU_SLURM_CONF_H

#include <stddef.h>

#include "util/error.h"

#define SLURM_LINE_MAX_WORDS 64

/* Without its comment and its quotes. */
struct slurm_line {
	char *words[SLURM_LINE_MAX_WORDS];
	size_t count;
};

/* What follows "KEY=", in any case; or NULL. */
const char *slurm_line_value(const struct slurm_line *line, const char *key);

/*
 * Calls VISIT for each line of SLURM_CONF, of the gres.conf beside it if there
 * is one, and of the files that they include, until one returns -1. The two
 * share a syntax, and their keys do not clash.
 */
typedef int slurm_line_visitor(const struct slurm_line *line, void *context,
			       struct error *err);
int slurm_conf_each(const char *slurm_conf, slurm_line_visitor *visit,
		    void *context, struct error *err);

#endif
