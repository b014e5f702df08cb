#include "cluster/batch.h"

#include <inttypes.h>
#include <string.h>

#include "cluster/shared.h"
#include "util/text.h"

#define HASH_DIGITS 16
#define SUFFIX ".jsonl"

struct path batch_name(const char *text, size_t size)
{
	uint64_t hash = text_hash(TEXT_HASH_START, text, size);

	return path_of("inbox/%x/%0*" PRIx64 "-%zu" SUFFIX,
		       (unsigned)((hash >> 32) % INBOX_SHARDS), HASH_DIGITS,
		       hash, size);
}

uint64_t batch_promised_bytes(const char *name)
{
	char digits[24];
	uint64_t bytes;

	if (strspn(name, "0123456789abcdef") != HASH_DIGITS ||
	    name[HASH_DIGITS] != '-' || !text_ends_with(name, SUFFIX))
		return 0;
	TEXT_COPY(digits, name + HASH_DIGITS + 1);
	digits[strcspn(digits, ".")] = '\0';
	return text_to_u64(digits, &bytes) ? bytes : 0;
}
