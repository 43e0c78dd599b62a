// Arguments: CASES_FILE REPORT_FILE list, or CASES_FILE REPORT_FILE run NAME.
#include <fstream>
#include <gtest/gtest.h>
#include <string>

#include "ticket.hpp"

static void list(const char *path)
{
	std::ofstream cases(path);
	const testing::UnitTest *all = testing::UnitTest::GetInstance();

	for (int s = 0; s < all->total_test_suite_count(); s++) {
		const testing::TestSuite *suite = all->GetTestSuite(s);

		for (int t = 0; t < suite->total_test_count(); t++) {
			std::string name = std::string(suite->name()) + "." + suite->GetTestInfo(t)->name();

			if (name.find("DISABLED_") == std::string::npos)
				cases << name << "\n";
		}
	}
}

int main(int argc, char **argv)
{
	bool listing = argc == 4;
	int count = 1;

	if (!listing) {
		testing::GTEST_FLAG(filter) = argv[4];
		testing::GTEST_FLAG(output) = std::string("xml:") + argv[2];
	}
	const char *cases = argv[1];

	testing::InitGoogleTest(&count, argv);
	if (listing) {
		list(cases);
		return 0;
	}
	delete testing::UnitTest::GetInstance()->listeners().Release(
		testing::UnitTest::GetInstance()->listeners().default_result_printer());
	return RUN_ALL_TESTS();
}
