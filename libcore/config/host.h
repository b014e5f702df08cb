/* [host]: the power of everything in a node but its GPUs. */
#ifndef MINOS_CONFIG_HOST_H
#define MINOS_CONFIG_HOST_H

#include "config/limits.h"
#include "util/field.h"

enum wattmeter_kind {
	WATTMETER_NONE,
	WATTMETER_AUTO, /* ACPI's, or else RAPL's platform domain */
	WATTMETER_ACPI,
	WATTMETER_PSYS,
	WATTMETER_RAPL, /* the packages and their memory only */
	WATTMETER_FILE,
};

struct wattmeter_choice {
	enum wattmeter_kind kind;
	char path[CONFIG_PATH_SIZE]; /* for WATTMETER_FILE */
};

struct host_settings {
	struct wattmeter_choice meter;
	bool meter_includes_gpus;
	char model[CONFIG_PATH_SIZE];	  /* a file, or a directory of them */
	char node_type[CONFIG_NAME_SIZE]; /* "" goes by the hardware */
	bool counters;	/* the sampler may take hardware counters */
	double power_w; /* where nothing better is known; 0 for unknown */
	char proc_dir[CONFIG_PATH_SIZE];
	char sysfs_dir[CONFIG_PATH_SIZE];
};

extern const struct field host_settings_fields[];
extern const struct host_settings host_defaults;

/* A kind's name or an absolute path, to a struct wattmeter_choice. */
int wattmeter_choice_parse(const char *text, void *choice, struct error *err);

#endif
