/* How often this process has taken each speed-up, and how often it has gone without, for those who run it. */
#pragma once

#include "config/lib/base.h"

#include <jansson.h>

typedef enum {
	SPEEDUP_ENVIRONMENT, /* whether an assignment's variables allow any */
	SPEEDUP_HEADERS,
	SPEEDUP_CACHED_FILES,
	SPEEDUP_SHARED_JVM,
	SPEEDUP_PYTHON,
	SPEEDUP_PYTEST,
	SPEEDUPS_COUNTED,
} Speedup;

void tally_note(Speedup speedup, gboolean is_taken);
/* It would have been taken, had the cache been filled. */
void tally_note_cold(Speedup speedup);
/* The counts since the last call, as {NAME: {"taken": N, "cold": N, "declined": N}}, for each that has any.
 */
json_t *tally_take(void);
