#include <unistd.h>

int main(void)
{
	char block[4096];

	for (ssize_t size; (size = read(0, block, sizeof block)) > 0;)
		if (write(1, block, size) != size)
			return 1;
	return 0;
}
