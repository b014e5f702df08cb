#include "gpu/gres.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "util/array.h"
#include "util/file.h"
#include "util/hostlist.h"
#include "util/text.h"

#define FILE_LIMIT_BYTES ((size_t)64 << 20)
#define MAX_INCLUDE_DEPTH 8
#define MAX_WORDS 64

struct reader {
	const char *node;
	struct gres *gres;
	struct path dir;
	char cluster[CONFIG_NAME_SIZE];
	int depth;
	bool node_sets_autodetect;
};

struct line {
	char *words[MAX_WORDS];
	size_t count;
};

static const char *value_of(const struct line *line, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = 0; i < line->count; i++)
		if (strncasecmp(line->words[i], key, length) == 0 &&
		    line->words[i][length] == '=')
			return line->words[i] + length + 1;
	return NULL;
}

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

static int read_file(struct reader *reader, const char *path,
		     struct error *err);

static int read_include(struct reader *reader, const char *name,
			struct error *err)
{
	const char *modifier = strstr(name, "%c");
	struct path path =
		modifier ? path_of("%.*s%s%s", (int)(modifier - name), name,
				   reader->cluster, modifier + 2)
			 : path_of("%s", name);
	int rc;

	if (reader->depth == MAX_INCLUDE_DEPTH)
		return fail(err, "Include is nested too deeply at %s", name);
	reader->depth++;
	rc = read_file(
		reader,
		name[0] == '/'
			? path.text
			: path_of("%s/%s", reader->dir.text, path.text).text,
		err);
	reader->depth--;
	return rc;
}

/* The two files share a syntax, and their keys do not clash. */
static int read_line(struct reader *reader, const struct line *line,
		     struct error *err)
{
	const char *nodes = value_of(line, "NodeName");
	const char *name = value_of(line, "Name");
	const char *autodetect = value_of(line, "AutoDetect");
	const char *files = value_of(line, "File");
	const char *bundle = value_of(line, "MultipleFiles");
	struct gres *gres = reader->gres;

	if (line->count == 2 && strcasecmp(line->words[0], "Include") == 0)
		return read_include(reader, line->words[1], err);
	if (value_of(line, "ClusterName"))
		TEXT_COPY(reader->cluster, value_of(line, "ClusterName"));
	if (nodes && strcasecmp(nodes, "DEFAULT") != 0 &&
	    !hostlist_contains(nodes, reader->node))
		return 0;
	gres->sets_gpu_freq |= value_of(line, "GpuFreqDef") != NULL;
	gres->shared |=
		names_sharing(name) || names_sharing(value_of(line, "Gres"));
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
		files = value_of(line, "Files");
	if (files && !hostlist_each(files, add_device, gres))
		return fail(err, "cannot read File=%.200s in gres.conf", files);
	return 0;
}

static int read_file(struct reader *reader, const char *path, struct error *err)
{
	char *text;
	char *lines;
	int rc = 0;

	if (file_read_all(path, FILE_LIMIT_BYTES, &text, NULL, err) < 0)
		return -1;
	for (char *joint = text; (joint = strstr(joint, "\\\n"));)
		joint[0] = joint[1] = ' ';
	for (char *next = strtok_r(text, "\n", &lines); next && rc == 0;
	     next = strtok_r(NULL, "\n", &lines)) {
		struct line line = { .count = 0 };
		char *words;
		char *kept = next;

		for (const char *c = next; *c && *c != '#'; c++)
			if (*c != '"')
				*kept++ = *c;
		*kept = '\0';
		for (char *word = strtok_r(next, " \t\r", &words);
		     word && line.count < MAX_WORDS;
		     word = strtok_r(NULL, " \t\r", &words))
			line.words[line.count++] = word;
		rc = read_line(reader, &line, err);
	}
	free(text);
	return rc;
}

int gres_read(const char *slurm_conf, const char *node, struct gres *gres,
	      struct error *err)
{
	struct reader reader = { .node = node,
				 .gres = gres,
				 .dir = path_parent(slurm_conf) };
	struct path gres_conf = path_of("%s/gres.conf", reader.dir.text);

	*gres = (struct gres){ .count = 0 };
	if (read_file(&reader, slurm_conf, err) < 0)
		return -1;
	return file_exists(gres_conf.text)
		       ? read_file(&reader, gres_conf.text, err)
		       : 0;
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
