#include "gpu/gres.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "gpu/slurm_conf.h"
#include "util/array.h"
#include "util/file.h"
#include "util/hostlist.h"
#include "util/text.h"

struct reader {
	const char *node;
	struct gres *gres;
	bool node_sets_autodetect;
};

static bool names_sharing(const char *resources)
{
	char item[256];

	while (resources && text_list_next(&resources, item, sizeof(item))) {
		item[strcspn(item, ":")] = '\0';
		if (strcasecmp(item, "shard") == 0 ||
		    strcasecmp(item, "mps") == 0)
			return true;
	}
	return false;
}

static bool add_device(const char *path, void *context)
{
	struct gres *gres = context;
	struct stat status;

	if (gres->count == GPU_MAX)
		return false;
	gres->devices[gres->count++] =
		stat(path, &status) == 0 && S_ISCHR(status.st_mode)
			? status.st_rdev
			: 0;
	return true;
}

static bool add_first_device(const char *path, void *gres)
{
	add_device(path, gres);
	return false;
}

static int read_line(const struct slurm_line *line, void *context,
		     struct error *err)
{
	struct reader *reader = context;
	const char *nodes = slurm_line_value(line, "NodeName");
	const char *name = slurm_line_value(line, "Name");
	const char *autodetect = slurm_line_value(line, "AutoDetect");
	const char *files = slurm_line_value(line, "File");
	const char *bundle = slurm_line_value(line, "MultipleFiles");
	struct gres *gres = reader->gres;

	if (nodes && strcasecmp(nodes, "DEFAULT") != 0 &&
	    !hostlist_contains(nodes, reader->node))
		return 0;
	gres->sets_gpu_freq |= slurm_line_value(line, "GpuFreqDef") != NULL;
	gres->shared |= names_sharing(name) ||
			names_sharing(slurm_line_value(line, "Gres"));
	if (autodetect && (nodes || !reader->node_sets_autodetect)) {
		gres->autodetect = strcasecmp(autodetect, "off") != 0;
		TEXT_COPY(gres->detector, autodetect);
		reader->node_sets_autodetect = nodes;
	}
	if (!name || strcasecmp(name, "gpu") != 0)
		return 0;
	if (bundle)
		hostlist_each(bundle, add_first_device, gres);
	if (!files)
		files = slurm_line_value(line, "Files");
	if (files && !hostlist_each(files, add_device, gres))
		return fail(err, "cannot read File=%.200s in gres.conf", files);
	return 0;
}

int gres_read(const char *slurm_conf, const char *node, struct gres *gres,
	      struct error *err)
{
	struct reader reader = { .node = node, .gres = gres };

	*gres = (struct gres){ .count = 0 };
	return slurm_conf_each(slurm_conf, read_line, &reader, err);
}

const char *gres_slurm_conf(void)
{
	/* The second is where a configless slurmd keeps its copy. */
	static const char *const usual[] = { "/etc/slurm/slurm.conf",
					     "/run/slurm/conf/slurm.conf",
					     "/usr/local/etc/slurm.conf" };
	const char *named = getenv("SLURM_CONF");

	for (size_t i = 0; !named && i < ARRAY_LENGTH(usual); i++)
		if (file_exists(usual[i]))
			named = usual[i];
	return named ? named : usual[0];
}
