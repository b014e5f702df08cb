#include "model/feature.h"

#include <ctype.h>

#include "util/array.h"
#include "util/text.h"

const char *const family_names[] = {
	[FAMILY_COUNTER] = "counter",
	[FAMILY_OS] = "os",
	[FAMILY_CPU_UTILIZATION] = "utilization",
	[FAMILY_SENSOR] = "sensor",
	[FAMILY_RAPL] = "rapl",
	[FAMILY_TIME] = "time",
	NULL,
};

/* The first that matches decides. A name needs a word from each list. */
static const struct hint {
	enum family family;
	const char *words;
	const char *more_words;
} hints[] = {
	{ FAMILY_COUNTER, "pmc", NULL },
	{ FAMILY_TIME, "timestamp epoch datetime date", NULL },
	{ FAMILY_RAPL, "rapl", NULL },
	{ FAMILY_RAPL, "pkg package pp0 dram", "energy power joules watts" },
	{ FAMILY_SENSOR, "temp temperature thermal sensor sensors fan", NULL },
	{ FAMILY_CPU_UTILIZATION, "cpu", "util utilization utilisation usage" },
	{ FAMILY_OS,
	  "os sw net network disk irq swap util utilization utilisation usage "
	  "freq frequency mhz cores threads",
	  NULL },
};

/* NAME as a list of lower-case words. */
static struct feature_name words_of(const char *name)
{
	struct feature_name words;

	TEXT_COPY(words.text, name);
	for (char *c = words.text; *c; c++)
		*c = isalnum((unsigned char)*c)
			     ? (char)tolower((unsigned char)*c)
			     : ' ';
	return words;
}

static bool share_a_word(const char *words, const char *others)
{
	char word[FEATURE_NAME_SIZE];

	while (text_list_next(&words, word, sizeof(word)))
		if (text_list_contains(others, word))
			return true;
	return false;
}

enum family feature_family(const char *name)
{
	static const char *const clocks[] = { "time",	 "time s",   "time  s",
					      "time ms", "time  ms", NULL };
	struct feature_name buffer = words_of(name);
	const char *words = text_trim(buffer.text);

	if (text_find_name(clocks, words) >= 0)
		return FAMILY_TIME;
	for (const struct hint *hint = hints;
	     hint < hints + ARRAY_LENGTH(hints); hint++)
		if (share_a_word(words, hint->words) &&
		    (!hint->more_words ||
		     share_a_word(words, hint->more_words)))
			return hint->family;
	return FAMILY_COUNTER;
}
