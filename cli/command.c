#include "cli/command.h"

#include "util/array.h"

int option_keep_text(const char *text, void *pointer, struct error *err)
{
	*(const char **)pointer = text;
	return *text ? 0 : fail(err, "the value is empty");
}

int option_add_word(const char *text, void *list, struct error *err)
{
	struct word_list *words = list;

	if (words->count == ARRAY_LENGTH(words->items))
		return fail(err, "given more than %zu times", words->count);
	return option_keep_text(text, &words->items[words->count++], err);
}

struct store *command_read_store(const struct invocation *call,
				 struct error *err)
{
	return store_open(call->store_path, STORE_READ, err);
}
