#include "graders/sandbox/speedups/tally.h"

static const char *const names[SPEEDUPS_COUNTED] = {
	[SPEEDUP_ENVIRONMENT] = "environment",   [SPEEDUP_HEADERS] = "precompiled_headers",
	[SPEEDUP_CACHED_FILES] = "cached_files", [SPEEDUP_SHARED_JVM] = "shared_jvm",
	[SPEEDUP_PYTHON] = "python_copies",      [SPEEDUP_PYTEST] = "pytest_session",
};

typedef struct {
	json_int_t taken, cold, declined;
} Counts;

static Counts counts[SPEEDUPS_COUNTED];

void tally_note(Speedup speedup, gboolean is_taken)
{
	if (is_taken)
		counts[speedup].taken++;
	else
		counts[speedup].declined++;
}

void tally_note_cold(Speedup speedup)
{
	counts[speedup].cold++;
}

json_t *tally_take(void)
{
	json_t *tally = json_object();

	for (Speedup speedup = 0; speedup < SPEEDUPS_COUNTED; speedup++) {
		Counts *each = &counts[speedup];

		if (each->taken || each->cold || each->declined)
			json_object_set_new(tally, names[speedup],
			                    json_pack("{s:I, s:I, s:I}", "taken", each->taken, "cold",
			                              each->cold, "declined", each->declined));
		*each = (Counts){};
	}
	return tally;
}
