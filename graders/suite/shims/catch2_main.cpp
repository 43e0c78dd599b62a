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

int main(int argc, char **argv)
{
	Catch::Session session;

	if (argc == 4) {
		std::ofstream cases(argv[1]);

		for (const auto &test : Catch::getAllTestCasesSorted(session.config()))
			if (!test.getTestCaseInfo().isHidden())
				cases << test.getTestCaseInfo().name << "\n";
		return 0;
	}

	std::string pattern;

	for (const char *c = argv[4]; *c; c++)
		pattern +=
			std::string(std::string("\\,[]*~\"").find(*c) == std::string::npos ? "" : "\\") + *c;
	session.configData().testsOrTags.push_back(pattern);

	const char *options[] = {argv[0], "--reporter", "junit", "--out", argv[2]};

	return session.run(5, options) != 0;
}
