#include "formats/row.h"

#include <string.h>

#include "formats/number.h"
#include "util/text.h"

static bool is_padding(char c, char delimiter)
{
	return (c == ' ' || c == '\t') && c != delimiter;
}

static const char *skip_padding(const char *text, char delimiter)
{
	while (is_padding(*text, delimiter))
		text++;
	return text;
}

/* TEXT follows an opening quote. NULL if it is never closed. */
static const char *closing_quote(const char *text)
{
	while ((text = strchr(text, '"')) && text[1] == '"')
		text += 2;
	return text;
}

/* Moves the text between OPEN and CLOSE onto OPEN, and returns its end. */
static char *unquote(char *open, const char *close)
{
	char *out = open;

	for (const char *in = open + 1; in < close; in += 1 + (*in == '"'))
		*out++ = *in;
	return out;
}

/* These two move *CURSOR to the next cell, or to NULL after the last. */
static const char *cut_cell(char **cursor, char delimiter)
{
	char *start = (char *)skip_padding(*cursor, delimiter);
	const char *close = *start == '"' ? closing_quote(start + 1) : NULL;
	char *next = strchrnul(close ? close : start, delimiter);
	char *end = next;

	*cursor = *next ? next + 1 : NULL;
	/* Quotes around only a part of the cell belong to its text. */
	if (close && skip_padding(close + 1, delimiter) == next) {
		end = unquote(start, close);
		while (start < end && *start == ' ')
			start++;
	}
	while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
		end--;
	*end = '\0';
	return start;
}

static char *skip_spaces(char *text)
{
	return text + strspn(text, " \t");
}

/* dcgmi's "GPU 0" is one cell, and so is "power [W]". */
static bool words_belong_together(const char *word, const char *end,
				  const char *next)
{
	return *next == '[' || *next == '(' ||
	       (next == end + 1 && is_digit(*next) &&
		text_starts_with(word, "GPU"));
}

static const char *cut_word(char **cursor)
{
	char *start = skip_spaces(*cursor);
	char *end = start + strcspn(start, " \t");
	char *next = skip_spaces(end);

	if (words_belong_together(start, end, next)) {
		end = next + strcspn(next, " \t");
		next = skip_spaces(end);
	}
	*cursor = *next ? next : NULL;
	*end = '\0';
	return start;
}

static bool begins_as_number(const char *cell)
{
	return is_digit(cell[*cell == '-' || *cell == '.']);
}

bool row_split(struct row *row, char *text, char delimiter)
{
	int count = 0;

	row->count = row->filled = row->numeric = 0;
	/* The mark of a header or comment would make a cell of its own. */
	if (delimiter == DELIMITER_SPACES)
		text += strspn(text, "# ");
	while (text) {
		const char *cell = delimiter == DELIMITER_SPACES
					   ? cut_word(&text)
					   : cut_cell(&text, delimiter);

		if (count == ROW_MAX_CELLS)
			return false;
		row->cells[count++] = cell;
		row->numeric += begins_as_number(cell);
		if (*cell)
			row->filled = count;
	}
	row->count = count;
	return true;
}

bool row_ends_in_quotes(const char *text, char delimiter, bool inside)
{
	/* Neither sacct nor the monitoring tools quote; a quote there is text.
	 */
	if (delimiter == '|' || delimiter == DELIMITER_SPACES ||
	    !strchr(text, '"'))
		return inside;
	for (;; inside = false) {
		text = skip_padding(text, delimiter);
		if ((inside || *text == '"') &&
		    !(text = closing_quote(text + !inside)))
			return true;
		text = strchr(text, delimiter);
		if (!text)
			return false;
		text++;
	}
}

char row_likely_delimiter(const char *text)
{
	/* In a tie the comma loses, being the likeliest to occur in a name. */
	static const char delimiters[] = "\t;|,";
	size_t counts[sizeof(delimiters) - 1] = { 0 };
	bool quoted = false;
	size_t best = 0;

	while ((text = strpbrk(text, "\"\t;|,"))) {
		if (*text == '"')
			quoted = !quoted;
		else if (!quoted)
			counts[strchr(delimiters, *text) - delimiters]++;
		text++;
	}
	for (size_t i = 1; delimiters[i]; i++)
		if (counts[i] > counts[best])
			best = i;
	return counts[best] ? delimiters[best] : DELIMITER_NONE;
}
