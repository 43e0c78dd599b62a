// Tells a case whether it is to run as its twin: see decoys/twins.c.
#include <cstdio>

// By this namespace, the linker's speed-up knows that the variable is not the student's.
namespace gradespool
{
static long ticket = -1;
}

// Before the student's constructors. With stdio, since streams would call a read() of the student's own.
__attribute__((constructor(101))) static void read_ticket()
{
	std::FILE *file = std::fopen("/work/.gradespool/ticket", "r");

	if (!file)
		return;
	if (std::fscanf(file, "%ld", &gradespool::ticket) != 1)
		gradespool::ticket = -1;
	std::fclose(file);
}

extern "C" bool gradespool_holds_ticket(long mask, long masked)
{
	return (gradespool::ticket ^ mask) == masked;
}
