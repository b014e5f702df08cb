#include "sim/jsonl.h"

#include <sys/stat.h>

#include "util/text.h"

struct directory {
	const char *path;
	jsonl_visitor *visit;
	void *context;
};

static int visit_line(const char *text, const char *place, jsonl_visitor *visit,
		      void *context, struct error *err)
{
	json_error_t problem;
	json_t *record = json_loads(text, JSON_DECODE_ANY, &problem);
	int rc;

	if (!record)
		rc = fail(err, "not JSON: %s", problem.text);
	else if (!json_is_object(record))
		rc = fail(err, "not a JSON object");
	else
		rc = visit(record, place, context, err);
	json_decref(record);
	return rc < 0 ? fail_wrap(err, "%s", place) : 0;
}

int jsonl_each_in(struct input *input, jsonl_visitor *visit, void *context,
		  struct error *err)
{
	struct text_line line;
	char place[256];
	int rc;

	while ((rc = input_line(input, &line, err)) > 0) {
		const char *text = text_trim(line.text);

		TEXT_FORMAT(place, "%.220s:%zu", input_name(input),
			    input_line_number(input));
		if (*text && visit_line(text, place, visit, context, err) < 0)
			return -1;
	}
	return rc;
}

static int visit_file(const char *path, jsonl_visitor *visit, void *context,
		      struct error *err)
{
	struct input *input = input_open(path, NULL, err);
	int rc = input ? jsonl_each_in(input, visit, context, err) : -1;

	input_close(input);
	return rc;
}

static int visit_entry(const char *name, void *context, struct error *err)
{
	const struct directory *directory = context;

	if (!text_ends_with(name, ".jsonl"))
		return 0;
	return visit_file(path_of("%s/%s", directory->path, name).text,
			  directory->visit, directory->context, err);
}

int jsonl_each(const char *path, jsonl_visitor *visit, void *context,
	       struct error *err)
{
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return dir_each(path, visit_entry,
				&(struct directory){ path, visit, context },
				err);
	return visit_file(path, visit, context, err);
}
