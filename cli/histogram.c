#include "cli/histogram.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BAR_COLUMNS 40

static bool terminal_is_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG",
						 NULL };

	for (const char *const *name = variables; *name; name++) {
		const char *locale = getenv(*name);

		if (locale && *locale)
			return strcasestr(locale, "UTF-8") ||
			       strcasestr(locale, "UTF8");
	}
	return false;
}

/* Any share above zero shows. */
static void print_bar(double fraction)
{
	static const char *const eighths[] = { "",  "▏", "▎", "▍", "▌",
					       "▋", "▊", "▉", "█" };
	bool utf8 = terminal_is_utf8();

	for (int left = (int)ceil(8 * BAR_COLUMNS * fraction); left > 0;
	     left -= 8)
		fputs(utf8 ? eighths[left < 8 ? left : 8] : "#", stdout);
}

static void print_marks(const struct histogram *histogram, double low,
			double high)
{
	for (int percentile = 0; percentile < PERCENTILE_PEAK; percentile++) {
		/* The peak may stand in for it, and lie just on an edge. */
		double ratio =
			histogram_percentile(histogram, percentile) + 1e-9;

		if (ratio >= low && ratio < high)
			printf(" %s", percentile_names[percentile]);
	}
}

void histogram_print(const struct histogram *histogram, double width)
{
	int decimals = fabs(remainder(width, 0.01)) < 1e-9 ? 2 : 3;
	struct spike_vector vector;
	double tallest = 0;
	size_t shown = 0;

	if (!histogram->spikes) {
		puts("No spikes: power stayed under half of the TDP.");
		return;
	}
	histogram_vector(histogram, width, &vector);
	for (size_t bin = 0; bin < vector.length; bin++) {
		tallest = fmax(tallest, vector.shares[bin]);
		if (vector.shares[bin] > 0)
			shown = bin + 1;
	}
	printf("%-*s  Spikes\n", 2 * decimals + 7, "Power / TDP");
	for (size_t bin = 0; bin < shown; bin++) {
		double low = SPIKE_RATIO + (double)bin * width;
		bool last = bin + 1 == vector.length;

		if (last)
			printf("%.*f %-*s", decimals, low, decimals + 4,
			       "and up");
		else
			printf("%.*f - %.*f", decimals, low, decimals,
			       low + width);
		printf("  %5.1f%%%s", 100 * vector.shares[bin],
		       vector.shares[bin] > 0 ? " " : "");
		print_bar(vector.shares[bin] / tallest);
		print_marks(histogram, low, last ? INFINITY : low + width);
		putchar('\n');
	}
}
