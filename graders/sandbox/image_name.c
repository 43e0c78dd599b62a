/* The worker checks a name to tell the staff what is wrong, and root checks it again before Podman gets it.
 */
#include "graders/sandbox/sandbox.h"

#include <string.h>

/* [REGISTRY[:PORT]/]NAME[:TAG][@DIGEST] */
#define IMAGE_NAME "^([\\w.-]+(:\\d+)?/)?[a-z0-9][a-z0-9._/-]*(:\\w[\\w.-]*)?(@sha256:[0-9a-f]{64})?$"

gboolean image_name_is_valid(const char *name)
{
	if (strnlen(name, IMAGE_NAME_SIZE) == IMAGE_NAME_SIZE)
		return FALSE;
	/* Podman would take it for an option. */
	if (*name == '-')
		return FALSE;
	return g_regex_match_simple(IMAGE_NAME, name, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}
