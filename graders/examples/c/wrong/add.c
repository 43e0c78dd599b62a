#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int a, b;

	if (argc == 3) {
		a = atoi(argv[1]);
		b = atoi(argv[2]);
	} else if (scanf("%d %d", &a, &b) != 2) {
		return 1;
	}
	printf("%d\n", a + b);
	return 0;
}
