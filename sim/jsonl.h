/* Reading a JSON object from each line. */
#ifndef MINOS_SIM_JSONL_H
#define MINOS_SIM_JSONL_H

#include "formats/input.h"
#include "util/json.h"

/* PLACE is the file and the line, which a failure's message gets anyway. */
typedef int jsonl_visitor(const json_t *record, const char *place,
			  void *context, struct error *err);

/*
 * Visits the records of a file, of standard input for "-", or of a directory's
 * *.jsonl files in the order of their names. Blank lines are skipped.
 */
int jsonl_each(const char *path, jsonl_visitor *visit, void *context,
	       struct error *err);

/* The same for an open INPUT. */
int jsonl_each_in(struct input *input, jsonl_visitor *visit, void *context,
		  struct error *err);

#endif
