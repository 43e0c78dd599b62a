/* A FastCGI program that does nothing, to measure the API against. Its argument is its socket. */
#include <fcgiapp.h>
#include <sys/stat.h>

int main(int count, char **arguments)
{
	FCGX_Request request;

	umask(0);
	if (count != 2 || FCGX_Init() != 0 ||
	    FCGX_InitRequest(&request, FCGX_OpenSocket(arguments[1], 4096), 0) != 0)
		return 1;
	while (FCGX_Accept_r(&request) >= 0)
		FCGX_PutS("Content-Type: application/json\r\n\r\n{}", request.out);
	return 0;
}
