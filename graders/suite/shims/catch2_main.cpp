// Arguments: CASES_FILE REPORT_FILE list, or CASES_FILE REPORT_FILE run NAME.
#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <fstream>
#include <string>

#include "ticket.hpp"

static void list(const char *path)
{
	Catch::Session session;
	std::ofstream cases(path);

	for (const auto &test : Catch::getAllTestCasesSorted(session.config()))
		if (!test.getTestCaseInfo().isHidden())
			cases << test.getTestCaseInfo().name << "\n";
}

// Whether there is such a case, and it passes.
static bool run(const char *program, const char *report, const char *name)
{
	Catch::Session session;
	std::string pattern;

	for (const char *c = name; *c; c++)
		pattern +=
			std::string(std::string("\\,[]*~\"").find(*c) == std::string::npos ? "" : "\\") + *c;
	session.configData().testsOrTags.push_back(pattern);

	const char *options[] = {program, "--reporter", "junit", "--out", report};

	if (session.run(5, options) != 0)
		return false;

	const auto &config = session.config();

	return !Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config).empty();
}

// Catch2 leaves a case with no assertion out of its report, such as one that only has to compile and run.
static void report_if_left_out(const char *report)
{
	std::string text;

	std::getline(std::ifstream(report), text, '\0');
	if (text.find("<testcase") == std::string::npos)
		std::ofstream(report) << "<testsuite><testcase name=\"passed\"/></testsuite>\n";
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		list(argv[1]);
		return 0;
	}
	if (!run(argv[0], argv[2], argv[4]))
		return 1;
	report_if_left_out(argv[2]);
	return 0;
}
