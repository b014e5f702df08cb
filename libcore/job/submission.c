#include "job/submission.h"

#include <stdlib.h>
#include <string.h>

#include "job/fingerprint.h"
#include "job/slurm_options.h"
#include "util/array.h"
#include "util/file.h"
#include "util/text.h"

/* Slurm's default for max_script_size. */
#define SCRIPT_LIMIT_BYTES ((size_t)4 << 20)
#define DIRECTIVE "#SBATCH"

/* The first source to give a value wins, so they are read in Slurm's order. */
static void note_option(struct request *request, const char *name,
			const char *value)
{
	if (!value)
		return;
	if (strcmp(name, "time") == 0 && !request->time_limit_s)
		request->time_limit_s = slurm_time_s(value);
	else if (strcmp(name, "array") == 0 && !request->array_size)
		request->array_size = slurm_array_size(value);
	else if (strcmp(name, "reservation") == 0 && !request->reservation[0])
		TEXT_CLEAN(request->reservation, value);
	else if (strcmp(name, "minos-tag") == 0 && !request->tag[0])
		TEXT_CLEAN(request->tag, value);
	else if (strcmp(name, "gpu-freq") == 0)
		request->gpu_freq = true;
	else if (strcmp(name, "pty") == 0)
		request->launch = LAUNCH_INTERACTIVE;
}

static void note_environment(struct request *request, bool batch)
{
	note_option(request, "time",
		    getenv(batch ? "SBATCH_TIMELIMIT" : "SLURM_TIMELIMIT"));
	note_option(request, "gpu-freq",
		    getenv(batch ? "SBATCH_GPU_FREQ" : "SLURM_GPU_FREQ"));
	note_option(request, "reservation",
		    getenv(batch ? "SBATCH_RESERVATION" : "SLURM_RESERVATION"));
	note_option(request, "minos-tag", getenv("MINOS_TAG"));
	if (batch)
		note_option(request, "array", getenv("SBATCH_ARRAY_INX"));
}

static void note_directive(struct request *request, char *line)
{
	static const char separators[] = " \t\r\"'";
	const char *words[64] = { NULL };
	const char *const *cursor = words;
	struct slurm_option option;
	size_t count = 0;
	char *rest;

	line[strcspn(line, "#")] = '\0';
	for (char *word = strtok_r(line, separators, &rest);
	     word && count + 1 < ARRAY_LENGTH(words);
	     word = strtok_r(NULL, separators, &rest))
		words[count++] = word;
	while (slurm_option_next(&cursor, true, &option))
		note_option(request, option.name, option.value);
	request->heterogeneous |= *cursor && strcasecmp(*cursor, "hetjob") == 0;
}

/* Like sbatch, stops at the first line that is a command. */
static void note_directives(struct request *request, char *script)
{
	char *rest;

	for (char *line = strtok_r(script, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		if (text_starts_with(line, DIRECTIVE))
			note_directive(request, line + strlen(DIRECTIVE));
		else if (line = text_trim(line), *line && *line != '#')
			break;
	}
}

static bool is_script(const char *path)
{
	struct error ignored;
	char *text = NULL;
	bool found = file_read_all(path, SCRIPT_LIMIT_BYTES, &text, NULL,
				   &ignored) == 0 &&
		     text_starts_with(text, "#!");

	free(text);
	return found;
}

/* Returns the words after the options, and any --wrap text in *WRAPPED. */
static const char *const *read_options(const char *const *cursor,
				       struct fingerprint *print,
				       struct request *request,
				       const char **wrapped)
{
	bool batch = request->launch == LAUNCH_BATCH;
	struct slurm_option option;

	for (;;) {
		if (*cursor && strcmp(*cursor, ":") == 0) {
			request->heterogeneous = true;
			cursor++;
		}
		if (!slurm_option_next(&cursor, batch, &option))
			return cursor;
		note_option(request, option.name, option.value);
		if (strcmp(option.name, "wrap") == 0)
			*wrapped = option.value;
		/* Such as a container image, which is part of what runs. */
		if (option.foreign)
			fingerprint_add_word(print, cursor[-1]);
		if (option.foreign && batch && !*option.value && *cursor &&
		    **cursor != '-' && !is_script(*cursor))
			fingerprint_add_word(print, *cursor++);
	}
}

/* A PATH of NULL is standard input, which can be read again if it is a file. */
static bool read_script(const char *path, struct fingerprint *print,
			struct request *request)
{
	struct error ignored;
	char *script;

	if (file_read_all(path ? path : "/proc/self/fd/0", SCRIPT_LIMIT_BYTES,
			  &script, NULL, &ignored) < 0)
		return false;
	fingerprint_add_script(print, script, path);
	note_directives(request, script);
	free(script);
	return true;
}

void submission_describe(const char *const *argv, enum launch launch,
			 const struct patterns *ignore, struct request *request)
{
	struct fingerprint print;
	const char *wrapped = NULL;
	const char *const *words;
	bool seen;

	request->launch = launch;
	fingerprint_begin(&print, ignore);
	words = read_options(argv + 1, &print, request, &wrapped);
	note_environment(request, launch == LAUNCH_BATCH);
	if (wrapped) {
		fingerprint_add_script(&print, wrapped, NULL);
		seen = true;
	} else if (launch == LAUNCH_BATCH) {
		seen = read_script(*words ? *words++ : NULL, &print, request);
	} else {
		/* What a person will type at a prompt is anyone's guess. */
		seen = *words && (launch == LAUNCH_INTERACTIVE ||
				  request->launch == LAUNCH_SRUN);
	}
	for (; *words; words++) {
		request->heterogeneous |=
			launch == LAUNCH_SRUN && strcmp(*words, ":") == 0;
		fingerprint_add_word(&print, *words);
	}
	fingerprint_end(&print, request->fingerprint);
	if (!seen || request->heterogeneous)
		request->fingerprint[0] = '\0';
}
