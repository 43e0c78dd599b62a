#include <cmath>
#include <iostream>

int main()
{
	double radius;

	std::cin >> radius;
	std::cout << "area " << M_PI * radius * radius << "\n";
}
