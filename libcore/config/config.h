/* Reading minos.conf. */
#ifndef MINOS_CONFIG_CONFIG_H
#define MINOS_CONFIG_CONFIG_H

#include "config/settings.h"

/*
 * Reads PATH, or if that is NULL or "" the installed file, which may be absent.
 * CONFIG must be all zeros; it is large, so make it static.
 *
 * The error names the first wrong line. CONFIG then still holds every line that
 * was right, so that a typing mistake cannot stop clocks from being restored.
 */
int config_load(struct config *config, const char *path, struct error *err);

#endif
