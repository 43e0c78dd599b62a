/* What graders and students' programs leave to be read: results.json, JUnit XML, a value, or source code. */
#include "graders/formats/gradescope/results.h"
#include "graders/source/source.h"
#include "graders/suite/junit.h"
#include "graders/suite/literal.h"
#include "tests/fuzz/fuzz.h"

static void read_results(GBytes *content)
{
	g_autoptr(GError) error = NULL;
	json_auto_t *results = results_parse(content, &error);
	json_auto_t *report = results ? report_from_results(results, 0, &error) : NULL;

	if (report)
		fuzz_check_report(report);
	g_assert(!report == !!error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) content = g_bytes_new(data, size);
	g_autofree char *name = fuzz_take_line(&content);
	const char *text = bytes_text(content, &size);

	fuzz_sandbox();
	if (language_of_file(name) != LANGUAGE_NONE) {
		source_free(source_read_text(content, language_of_file(name)));
	} else if (*name == 'x') {
		[[maybe_unused]] g_autoptr(GPtrArray) cases = junit_read(content);
	} else if (*name == 'v') {
		g_autoptr(Literal) value = literal_parse(text, size);

		if (value)
			literal_equal(value, value, &(LiteralRules){1e-6, size % 2 == 0, size % 3 == 0});
	} else {
		read_results(content);
	}
	return 0;
}
