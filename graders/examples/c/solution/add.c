#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	long long a, b;

	if (argc == 3) {
		a = atoll(argv[1]);
		b = atoll(argv[2]);
	} else if (scanf("%lld %lld", &a, &b) != 2) {
		return 1;
	}
	printf("%lld\n", a + b);
	return 0;
}
