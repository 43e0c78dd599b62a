#include "cgi-bin/http/path.h"

#include <string.h>

GStrv path_match(const char *pattern, const char *path)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);

	for (; *pattern; pattern++) {
		if (*pattern == '*') {
			gsize length = strcspn(path, "/");

			g_ptr_array_add(names, g_utf8_make_valid(path, (gssize)length));
			path += length;
		} else if (*pattern == *path) {
			path++;
		} else {
			return NULL;
		}
	}
	if (*path)
		return NULL;
	g_ptr_array_add(names, NULL);
	return (GStrv)g_ptr_array_steal(names, NULL);
}
