/* A feature is a named quantity that may explain a node's power. */
#ifndef MINOS_MODEL_FEATURE_H
#define MINOS_MODEL_FEATURE_H

#define FEATURE_NAME_SIZE 128

struct feature_name {
	char text[FEATURE_NAME_SIZE];
};

enum family {
	FAMILY_COUNTER, /* takes one of the CPU's few counter registers */
	FAMILY_OS,
	FAMILY_CPU_UTILIZATION, /* an OS statistic with a baseline of its own */
	FAMILY_SENSOR,
	FAMILY_RAPL,
	FAMILY_TIME, /* says when, not what, so it is no feature */
};

extern const char *const family_names[];

/*
 * Goes by the words in a column's name, so that it serves other tools' tables
 * too. A name that gives no hint is a counter's.
 */
enum family feature_family(const char *name);

#endif
