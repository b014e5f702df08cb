/* The files under sql/, which the build turns into these. */
#ifndef MINOS_STORE_SCHEMA_H
#define MINOS_STORE_SCHEMA_H

/* Migration N takes a store from version N to N + 1. */
extern const char *const schema_migrations[];
extern const int schema_version;
extern const char *const schema_views;

#endif
