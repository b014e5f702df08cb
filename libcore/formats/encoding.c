#include "formats/encoding.h"

#include <string.h>

#include "util/array.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1

static const struct {
	const char *signature;
	size_t size;
	const char *remedy;
} binaries[] = {
	{ SIGNATURE("\x1f\x8b"), "it is compressed; pipe it through zcat" },
	{ SIGNATURE("\xfd\x37zXZ"), "it is compressed; pipe it through xzcat" },
	{ SIGNATURE("\x28\xb5\x2f\xfd"),
	  "it is compressed; pipe it through zstdcat" },
	{ SIGNATURE("PK\x03\x04"),
	  "it is a workbook or a zip archive; save the table as CSV" },
	{ SIGNATURE("\xd0\xcf\x11\xe0"),
	  "it is a workbook; save the table as CSV" },
	{ SIGNATURE("SQLite format 3\0"),
	  "it is an SQLite database; export the table as CSV" },
	{ SIGNATURE("NVR\0"), "it is an Nsight Compute report; convert it with "
			      "'ncu --import FILE --csv'" },
	{ SIGNATURE("\xff\xfe\0\0"), "it is UTF-32; save it as UTF-8" },
	{ SIGNATURE("\0\0\xfe\xff"), "it is UTF-32; save it as UTF-8" },
	{ SIGNATURE("\177ELF"), "it is a program, not text" },
};

static bool starts_with(const unsigned char *block, size_t size,
			const char *signature, size_t signature_size)
{
	return size >= signature_size &&
	       memcmp(block, signature, signature_size) == 0;
}

int decoder_start(struct decoder *decoder, const unsigned char *block,
		  size_t size, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(binaries); i++)
		if (starts_with(block, size, binaries[i].signature,
				binaries[i].size))
			return fail(err, "%s", binaries[i].remedy);
	if (starts_with(block, size, SIGNATURE("\xef\xbb\xbf")))
		return 3;
	if (starts_with(block, size, SIGNATURE("\xff\xfe")))
		decoder->encoding = ENCODING_UTF16_LE;
	if (starts_with(block, size, SIGNATURE("\xfe\xff")))
		decoder->encoding = ENCODING_UTF16_BE;
	if (decoder->encoding != ENCODING_BYTES)
		return 2;
	/* Without a mark, UTF-16 shows as a zero beside each ASCII letter. */
	if (size >= 4 && block[0] && !block[1] && block[2] && !block[3])
		decoder->encoding = ENCODING_UTF16_LE;
	if (size >= 4 && !block[0] && block[1] && !block[2] && block[3])
		decoder->encoding = ENCODING_UTF16_BE;
	return 0;
}

static char *put_utf8(char *out, uint32_t code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(leads[tail] | code >> (6 * tail));
	while (tail--)
		*out++ = (char)(0x80 | (code >> (6 * tail) & 0x3f));
	return out;
}

static size_t from_utf16(struct decoder *decoder, const unsigned char *block,
			 size_t size, char *text)
{
	size_t high_byte = decoder->encoding == ENCODING_UTF16_LE;
	char *out = text;

	for (size_t i = 0; i + 1 < size; i += 2) {
		uint32_t unit = (uint32_t)block[i + high_byte] << 8 |
				block[i + 1 - high_byte];
		uint32_t high = decoder->high_surrogate;

		decoder->high_surrogate = (unit & 0xfc00) == 0xd800 ? unit : 0;
		if (high && (unit & 0xfc00) == 0xdc00)
			unit = 0x10000 + ((high & 0x3ff) << 10) +
			       (unit & 0x3ff);
		if (!decoder->high_surrogate && unit != 0xfeff)
			out = put_utf8(out, unit);
	}
	return (size_t)(out - text);
}

static size_t unify_line_ends(struct decoder *decoder, char *text, size_t size)
{
	const char *in = text;
	const char *end = text + size;
	char *out = text;

	while (in < end) {
		const char *found;
		size_t length;

		in += decoder->after_return && *in == '\n';
		found = memchr(in, '\r', (size_t)(end - in));
		length = (size_t)((found ? found : end) - in);
		if (out != in)
			memmove(out, in, length);
		out += length;
		in += length;
		decoder->after_return = found;
		if (found) {
			*out++ = '\n';
			in++;
		}
	}
	return (size_t)(out - text);
}

size_t decoder_convert(struct decoder *decoder, const unsigned char *block,
		       size_t size, char *text)
{
	if (decoder->encoding == ENCODING_BYTES)
		memcpy(text, block, size);
	else
		size = from_utf16(decoder, block, size, text);
	/* A crash leaves runs of NUL in a log; fixed-width exports pad with it.
	 */
	for (char *nul = text;
	     (nul = memchr(nul, '\0', size - (size_t)(nul - text)));)
		*nul = ' ';
	return unify_line_ends(decoder, text, size);
}
