#include "config/host.h"

#include "util/text.h"

static const char *const kind_names[] = {
	[WATTMETER_NONE] = "none", [WATTMETER_AUTO] = "auto",
	[WATTMETER_ACPI] = "acpi", [WATTMETER_PSYS] = "psys",
	[WATTMETER_RAPL] = "rapl", NULL,
};

int wattmeter_choice_parse(const char *text, void *choice, struct error *err)
{
	struct wattmeter_choice parsed = { .kind = WATTMETER_FILE };
	int kind = text_find_name(kind_names, text);

	if (kind >= 0)
		parsed.kind = kind;
	else if (*text != '/' || !TEXT_COPY(parsed.path, text))
		return fail(err,
			    "'%.64s' is not none, auto, acpi, psys, rapl or an "
			    "absolute path of at most %d bytes",
			    text, CONFIG_PATH_SIZE - 1);
	*(struct wattmeter_choice *)choice = parsed;
	return 0;
}

const struct field host_settings_fields[] = {
	FIELD_PARSED(struct host_settings, meter, wattmeter_choice_parse),
	FIELD(struct host_settings, meter_includes_gpus),
	FIELD_PATH(struct host_settings, model),
	FIELD(struct host_settings, node_type),
	FIELD(struct host_settings, counters),
	FIELD_RANGE(struct host_settings, power_w, 0, 100000),
	FIELD_PATH(struct host_settings, proc_dir),
	FIELD_PATH(struct host_settings, sysfs_dir),
	FIELD_END,
};

const struct host_settings host_defaults = {
	.meter_includes_gpus = true,
	.proc_dir = "/proc",
	.sysfs_dir = "/sys",
};
