#include "graders/sandbox/speedups/tally.h"

static const char *const names[SPEEDUPS_COUNTED] = {
	[SPEEDUP_HEADERS] = "precompiled_headers", [SPEEDUP_CMAKE] = "cmake_detection",
	[SPEEDUP_JAVA_CLASSES] = "java_classes",   [SPEEDUP_SHARED_JVM] = "shared_jvm",
	[SPEEDUP_PYTHON] = "python_copies",        [SPEEDUP_PYTEST] = "pytest_session",
};

static struct {
	json_int_t taken, not_taken;
} counts[SPEEDUPS_COUNTED];

void tally_note(Speedup speedup, gboolean is_taken)
{
	if (is_taken)
		counts[speedup].taken++;
	else
		counts[speedup].not_taken++;
}

json_t *tally_take(void)
{
	json_t *tally = json_object();

	for (Speedup each = 0; each < SPEEDUPS_COUNTED; each++) {
		if (counts[each].taken || counts[each].not_taken)
			json_object_set_new(tally, names[each],
			                    json_pack("[II]", counts[each].taken, counts[each].not_taken));
		counts[each].taken = 0;
		counts[each].not_taken = 0;
	}
	return tally;
}
