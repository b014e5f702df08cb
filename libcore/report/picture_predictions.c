/* Predicted against observed slowdown. */
#include "report/chart.h"
#include "report/pictures.h"
#include "report/row.h"
#include "util/text.h"

/* Of more rows than this, an even sample is drawn. */
#define MAX_POINTS 4000

static double predicted_pct(const json_t *row)
{
	return row_number(row, "predicted_slowdown_pct");
}

static double observed_pct(const json_t *row)
{
	return row_number(row, "slowdown_pct");
}

static bool is_complete(const json_t *row)
{
	return isfinite(predicted_pct(row) + observed_pct(row));
}

static bool missed(const json_t *row, double bound_pct)
{
	double own_pct = row_number(row, "slowdown_bound_pct");

	return observed_pct(row) >
	       (isnan(own_pct) ? bound_pct : own_pct) + BOUND_TOLERANCE;
}

static void draw_outcome(struct chart *chart, const json_t *row,
			 double bound_pct)
{
	struct cell name = row_cell(row, "name", STYLE_TEXT);

	if (json_object_get(row, "job_id"))
		TEXT_APPEND(name.text, " (job %s)",
			    row_cell(row, "job_id", STYLE_WHOLE).text);
	if (!isnan(row_number(row, "cap_mhz")))
		TEXT_APPEND(name.text, " at %.0f MHz",
			    row_number(row, "cap_mhz"));
	chart_point(chart, missed(row, bound_pct) ? "red" : "blue",
		    predicted_pct(row), observed_pct(row),
		    "%s: predicted %.1f%%, observed %.1f%%", name.text,
		    predicted_pct(row), observed_pct(row));
}

static void draw_diagonal(struct chart *chart)
{
	double low = fmax(chart->x.min, chart->y.min);
	double high = fmin(chart->x.max, chart->y.max);

	chart_open_line(chart, "soft thin");
	chart_line_to(chart, low, low);
	chart_line_to(chart, high, high);
	chart_close_line(chart, "An exact prediction");
}

void picture_predictions(FILE *out, const char *subject, const json_t *rows,
			 double bound_pct)
{
	static const char title[] = "Predicted against observed";
	struct chart chart = chart_new(out, "Predicted slowdown (%)",
				       "Observed slowdown (%)");
	size_t count = 0;
	size_t misses = 0;
	size_t seen = 0;
	const json_t *row;
	size_t i;

	json_array_foreach (rows, i, row) {
		if (!is_complete(row))
			continue;
		chart_include(&chart, predicted_pct(row), observed_pct(row));
		count++;
		misses += missed(row, bound_pct);
	}
	if (!count) {
		html_absence(out, title,
			     "needs a predicted cap, and run times at that "
			     "clock and at the top one.");
		return;
	}
	chart_include(&chart, 0, 0);
	axis_include(&chart.y, chart.x.max);
	chart_expect_points(&chart, count);
	html_open_figure(out, "predictions", title,
			 "%s. Under the diagonal is faster than predicted.",
			 subject);
	chart_open(&chart);
	draw_diagonal(&chart);
	if (bound_pct <= chart.y.max)
		chart_rule_at_y(&chart, bound_pct, "Bound");
	json_array_foreach (rows, i, row)
		if (is_complete(row) &&
		    seen++ % (1 + (count - 1) / MAX_POINTS) == 0)
			draw_outcome(&chart, row, bound_pct);
	chart_close(&chart);
	html_key(out, "red", "Over a slowdown bound (%zu)", misses);
	html_key(out, "blue", "Others (%zu)", count - misses);
	html_close_figure(out);
}
