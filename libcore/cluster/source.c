#include "cluster/source.h"

#include "util/file.h"

struct store *cluster_open_source(const struct config *config,
				  struct error *err)
{
	if (dir_make_trusted(path_parent(config->store.path).text, 0755, err) <
	    0)
		return NULL;
	return store_open(config->store.path, STORE_READ, err);
}
