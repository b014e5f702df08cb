#include "cli/terminal.h"

#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "util/text.h"

/* Any narrower, and running over the edge is the easier to read. */
#define MIN_WRAP_WIDTH 8

static int ask_width(void)
{
	struct winsize size;
	uint32_t columns;

	if (text_to_u32(getenv("COLUMNS"), &columns) && columns > 0 &&
	    columns < INT_MAX)
		return (int)columns;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
		return size.ws_col;
	return INT_MAX;
}

int terminal_width(void)
{
	static int width;

	if (!width)
		width = ask_width();
	return width;
}

void terminal_use(enum ink ink)
{
	static const char *const codes[] = {
		[INK_PLAIN] = "\033[0m",
		[INK_HEADING] = "\033[1m",
		[INK_ALARM] = "\033[31m",
	};
	static enum ink present;
	const char *refusal;
	const char *term;

	if (ink == present)
		return;
	present = ink;
	refusal = getenv("NO_COLOR");
	term = getenv("TERM");
	if (!(refusal && *refusal) && term && strcmp(term, "dumb") != 0 &&
	    isatty(STDOUT_FILENO))
		fputs(codes[ink], stdout);
}

/* The program stays in the C locale, which knows no widths beyond ASCII. */
static int wide_character_cells(const char *bytes, size_t length)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	locale_t before;
	wchar_t character;
	int cells = -1;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	before = uselocale(utf8);
	if (mbrtowc(&character, bytes, length, &state) == length)
		cells = wcwidth(character);
	uselocale(before);
	return cells < 0 ? 1 : cells;
}

size_t terminal_fit(const char *text, int width, int *filled)
{
	size_t size = 0;

	for (*filled = 0; text[size];) {
		size_t length = 1;
		int cells;

		while ((text[size + length] & 0xc0) == 0x80)
			length++;
		cells = length > 1 ? wide_character_cells(text + size, length)
				   : 1;
		if (cells > width - *filled)
			break;
		*filled += cells;
		size += length;
	}
	return size;
}

int terminal_measure(const char *text)
{
	int cells;

	terminal_fit(text, INT_MAX, &cells);
	return cells;
}

void terminal_wrap(const char *text, int indent)
{
	int width = terminal_width() - indent;
	int filled;

	for (;;) {
		size_t size = terminal_fit(
			text, width < MIN_WRAP_WIDTH ? INT_MAX : width,
			&filled);
		const char *space = memrchr(text, ' ', size + 1);

		if (text[size] && space)
			size = (size_t)(space - text);
		printf("%.*s\n", (int)size, text);
		text += size + strspn(text + size, " ");
		if (!*text)
			return;
		printf("%*s", indent, "");
	}
}
