#include "formats/table.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"

#define MAX_LINE_BYTES 65536
#define MAX_COLUMNS 1024

struct row {
	char line[MAX_LINE_BYTES];
	const char *cells[MAX_COLUMNS];
	int count;
};

struct table {
	FILE *file;
	const char *path;
	size_t line;
	bool spaced; /* dcgmi aligns its columns with spaces */
	struct row header;
	struct row row;
};

int table_blame(const struct table *table, struct error *err)
{
	return fail_wrap(err, "%s:%zu", table->path, table->line);
}

/* Unquotes the cell at *CURSOR in place, and moves on; to NULL after the last.
 */
static const char *cut_cell(char **cursor)
{
	char *start = *cursor;
	char *in = start;
	char *out = start;

	for (bool quoted = false; *in && (quoted || *in != ','); in++) {
		if (*in != '"')
			*out++ = *in;
		else if (quoted && in[1] == '"')
			*out++ = *in++;
		else
			quoted = !quoted;
	}
	*cursor = *in ? in + 1 : NULL;
	*out = '\0';
	return text_trim(start);
}

/* "# Entity" and "GPU 0" are one cell each. */
static const char *cut_word(char **cursor)
{
	char *start = *cursor + strspn(*cursor, "# ");
	char *end = start + (text_starts_with(start, "GPU ") ? 4 : 0);

	end += strcspn(end, " ");
	*cursor = *end ? end + 1 : NULL;
	*end = '\0';
	return start;
}

static int read_row(struct table *table, struct row *row, struct error *err)
{
	char *cursor;

	do {
		if (!fgets(row->line, sizeof(row->line), table->file))
			return ferror(table->file)
				       ? fail_errno(err, "cannot read %s",
						    table->path)
				       : 0;
		table->line++;
		if (!strchr(row->line, '\n') && !feof(table->file))
			return fail(err,
				    "%s:%zu: not a line of text of at most %d "
				    "bytes",
				    table->path, table->line,
				    MAX_LINE_BYTES - 2);
		cursor = text_trim(row->line);
	} while (!*cursor);
	if (row == &table->header)
		table->spaced = *cursor == '#' && !strchr(cursor, ',');
	for (row->count = 0; cursor; row->count++) {
		if (row->count == MAX_COLUMNS)
			return fail(err, "%s:%zu: more than %d columns",
				    table->path, table->line, MAX_COLUMNS);
		row->cells[row->count] =
			table->spaced ? cut_word(&cursor) : cut_cell(&cursor);
	}
	return 1;
}

struct table *table_open(const char *path, struct error *err)
{
	struct table *table = calloc(1, sizeof(*table));

	if (!table) {
		error_set(err, "out of memory");
		return NULL;
	}
	table->path = path;
	table->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
	if (table->file)
		error_set(err, "%s is empty", path);
	else
		error_set_errno(err, "cannot read %s", path);
	if (table->file && read_row(table, &table->header, err) == 1)
		return table;
	table_close(table);
	return NULL;
}

void table_close(struct table *table)
{
	if (table && table->file && table->file != stdin)
		fclose(table->file);
	free(table);
}

int table_column(const struct table *table, const char *name)
{
	for (int column = 0; column < table->header.count; column++)
		if (strcasecmp(table->header.cells[column], name) == 0)
			return column;
	return -1;
}

int table_require(const struct table *table, const char *name,
		  struct error *err)
{
	int column = table_column(table, name);

	return column >= 0 ? column
			   : fail(err, "%s:%zu: there is no column '%s'",
				  table->path, table->line, name);
}

int table_next(struct table *table, struct error *err)
{
	return read_row(table, &table->row, err);
}

const char *table_text(const struct table *table, int column)
{
	return column >= 0 && column < table->row.count
		       ? table->row.cells[column]
		       : "";
}

int table_number(const struct table *table, int column, double *value,
		 struct error *err)
{
	const char *text = table_text(table, column);

	*value = NAN;
	if (!*text || text_to_real(text, value))
		return 0;
	error_set(err, "%s is '%.64s', which is not a number",
		  table->header.cells[column], text);
	return table_blame(table, err);
}
