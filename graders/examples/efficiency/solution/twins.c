#include <stdlib.h>

static int compare(const void *one, const void *other)
{
	int a = *(const int *)one, b = *(const int *)other;

	return (a > b) - (a < b);
}

int has_twins(int *values, int count)
{
	qsort(values, count, sizeof *values, compare);
	for (int i = 1; i < count; i++)
		if (values[i - 1] == values[i])
			return 1;
	return 0;
}
