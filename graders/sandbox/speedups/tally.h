/* How often this process has taken each speed-up, and how often it has gone without, for those who run it. */
#pragma once

#include "config/lib/base.h"

#include <jansson.h>

typedef enum {
	SPEEDUP_HEADERS,
	SPEEDUP_CMAKE,
	SPEEDUP_JAVA_CLASSES,
	SPEEDUP_SHARED_JVM,
	SPEEDUP_PYTHON,
	SPEEDUP_PYTEST,
	SPEEDUPS_COUNTED,
} Speedup;

void tally_note(Speedup speedup, gboolean is_taken);
/* The counts since the last call, as {NAME: [taken, not taken]}, for each speed-up that has any. */
json_t *tally_take(void);
