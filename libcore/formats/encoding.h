/* Turning the bytes of a text file into UTF-8 with "\n" line ends. */
#ifndef MINOS_FORMATS_ENCODING_H
#define MINOS_FORMATS_ENCODING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

/* All zeros before the first block. */
struct decoder {
	enum {
		ENCODING_BYTES,
		ENCODING_UTF16_LE,
		ENCODING_UTF16_BE
	} encoding;
	uint32_t high_surrogate; /* awaiting its partner, or 0 */
	bool after_return;
};

/*
 * Learns the encoding from the first block of a file, and returns the length of
 * its byte-order mark. Refuses what is known not to be text, with a remedy.
 */
int decoder_start(struct decoder *decoder, const unsigned char *block,
		  size_t size, struct error *err);

/*
 * Decodes a block into TEXT, which has room for twice SIZE and two more, and
 * returns the length. Only the last block of a file may be of odd size.
 */
size_t decoder_convert(struct decoder *decoder, const unsigned char *block,
		       size_t size, char *text);

#endif
