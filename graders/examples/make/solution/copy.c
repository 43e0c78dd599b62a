#include <stdio.h>

int main(int argc, char **argv)
{
	FILE *from = argc == 3 ? fopen(argv[1], "r") : NULL;
	FILE *to = from ? fopen(argv[2], "w") : NULL;

	if (!to)
		return 1;
	for (int c; (c = getc(from)) != EOF;)
		putc(c, to);
	fclose(from);
	return fclose(to) != 0;
}
