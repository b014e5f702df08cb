#include "gpu/slurm_conf.h"

#include <stdlib.h>
#include <string.h>

#include "config/limits.h"
#include "util/file.h"
#include "util/text.h"

#define FILE_LIMIT_BYTES ((size_t)64 << 20)
#define MAX_INCLUDE_DEPTH 8

struct reader {
	slurm_line_visitor *visit;
	void *context;
	struct path dir;
	char cluster[CONFIG_NAME_SIZE];
	int depth;
};

const char *slurm_line_value(const struct slurm_line *line, const char *key)
{
	size_t length = strlen(key);

	for (size_t i = 0; i < line->count; i++)
		if (strncasecmp(line->words[i], key, length) == 0 &&
		    line->words[i][length] == '=')
			return line->words[i] + length + 1;
	return NULL;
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

static int read_line(struct reader *reader, const struct slurm_line *line,
		     struct error *err)
{
	const char *cluster = slurm_line_value(line, "ClusterName");

	if (line->count == 2 && strcasecmp(line->words[0], "Include") == 0)
		return read_include(reader, line->words[1], err);
	if (cluster)
		TEXT_COPY(reader->cluster, cluster);
	return reader->visit(line, reader->context, err);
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
		struct slurm_line line = { .count = 0 };
		char *words;
		char *kept = next;

		for (const char *c = next; *c && *c != '#'; c++)
			if (*c != '"')
				*kept++ = *c;
		*kept = '\0';
		for (char *word = strtok_r(next, " \t\r", &words);
		     word && line.count < SLURM_LINE_MAX_WORDS;
		     word = strtok_r(NULL, " \t\r", &words))
			line.words[line.count++] = word;
		rc = read_line(reader, &line, err);
	}
	free(text);
	return rc;
}

int slurm_conf_each(const char *slurm_conf, slurm_line_visitor *visit,
		    void *context, struct error *err)
{
	struct reader reader = { .visit = visit,
				 .context = context,
				 .dir = path_parent(slurm_conf) };
	struct path gres_conf = path_of("%s/gres.conf", reader.dir.text);

	if (read_file(&reader, slurm_conf, err) < 0)
		return -1;
	return file_exists(gres_conf.text)
		       ? read_file(&reader, gres_conf.text, err)
		       : 0;
}
