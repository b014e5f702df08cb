/* The account that may touch the shared directory. */
#ifndef MINOS_CLUSTER_ACCOUNT_H
#define MINOS_CLUSTER_ACCOUNT_H

#include "config/settings.h"

/*
 * Gives up root for [cluster] user, if the site names one. There is no way
 * back, so call it in a child.
 */
int cluster_become_user(const struct config *config, struct error *err);

#endif
