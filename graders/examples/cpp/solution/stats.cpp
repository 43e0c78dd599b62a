#include <algorithm>
#include <stdexcept>
#include <vector>

double median(std::vector<double> numbers)
{
	if (numbers.empty())
		throw std::invalid_argument("no numbers");
	std::sort(numbers.begin(), numbers.end());
	return (numbers[(numbers.size() - 1) / 2] + numbers[numbers.size() / 2]) / 2;
}
