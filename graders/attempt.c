#include "graders/attempt.h"

/* What on the node may have made a result worse. */
typedef struct {
	gboolean lag, kill;
} Doubts;

static json_t *run_once(const Attempt *attempt, Doubts *doubts, GError **error)
{
	g_autoptr(Container) container = container_new(attempt->sandbox, attempt->spec, attempt->variables);

	sandbox_set_busy(attempt->sandbox, 1);

	json_t *result = attempt->run(container, attempt->data, error);
	gboolean stands = result && attempt->cannot_improve && attempt->cannot_improve(result);

	doubts->lag = !stands && container_lagged(container);
	doubts->kill = !stands && container_saw_kill(container);
	container_keep(container);
	sandbox_set_busy(attempt->sandbox, 0);
	return result;
}

static json_t *run_confirming_kills(const Attempt *attempt, Doubts *doubts, GError **error)
{
	json_auto_t *first = run_once(attempt, doubts, error);

	if (!doubts->kill)
		return g_steal_pointer(&first);
	g_clear_error(error);
	return run_once(attempt, doubts, error);
}

json_t *attempt_confirming_kills(const Attempt *attempt, GError **error)
{
	Doubts ignored;

	return run_confirming_kills(attempt, &ignored, error);
}

json_t *attempt_fairly(const Attempt *attempt, GError **error)
{
	Doubts doubts;
	json_auto_t *first = run_confirming_kills(attempt, &doubts, error);

	if (!doubts.lag)
		return g_steal_pointer(&first);
	g_clear_error(error);

	g_auto(Fd) turn = sandbox_take_precedence(attempt->sandbox, error);

	if (turn < 0)
		return NULL;

	/* The precedence ends with its container, so that serves no other run. */
	ContainerSpec single = *attempt->spec;
	Attempt ahead = *attempt;

	single.tenant = 0;
	ahead.spec = &single;

	json_auto_t *second = run_confirming_kills(&ahead, &doubts, error);

	if (!doubts.lag)
		return g_steal_pointer(&second);
	g_clear_error(error);
	fail_starved(error);
	return NULL;
}
