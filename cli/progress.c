#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

#define QUIET_S 0.5
#define REDRAW_S 0.1

static uint64_t next_draw_ns;
static bool drawn;

void progress_end(void)
{
	if (drawn)
		fputs("\r\033[K", stderr);
	drawn = false;
}

static void show_progress(const char *name, uint64_t bytes, uint64_t size)
{
	char base[48];

	if (!next_draw_ns)
		next_draw_ns = isatty(STDERR_FILENO) ? clock_after(QUIET_S)
						     : UINT64_MAX;
	if (clock_now_ns() < next_draw_ns)
		return;
	next_draw_ns = clock_after(REDRAW_S);
	drawn = true;
	TEXT_CLEAN(base, path_base(name));
	fprintf(stderr, "\r\033[KReading %s: %.0f MB", base,
		(double)bytes / 1e6);
	if (size >= bytes && size)
		fprintf(stderr, ", %.0f%%", 100 * (double)bytes / (double)size);
}

static void show_notice(const char *text)
{
	progress_end();
	fprintf(stderr, "minos: %s\n", text);
}

const struct observer progress_observer = { show_progress, show_notice };
