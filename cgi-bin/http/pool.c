#include "cgi-bin/http/request.h"

static GAsyncQueue *idle;

void pool_start(const ApiSettings *settings)
{
	idle = g_async_queue_new();
	for (guint64 i = 0; i < settings->connections; i++)
		g_async_queue_push(idle, spool_new(settings->database, NULL));
}

Spool *pool_take(void)
{
	return g_async_queue_pop(idle);
}

/* The last one used is the next, so a quiet service keeps to one connection. */
void pool_return(Spool *spool)
{
	g_async_queue_push_front(idle, spool);
}
