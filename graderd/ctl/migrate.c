/* gradectl migrate */
#include "graderd/ctl/ctl.h"
#include "spool/spool.h"

#include <stdio.h>

static gboolean migrate(char **operands, GError **error)
{
	const char *database = operands ? operands[0] : g_getenv("GRADESPOOL_DB");
	guint applied;

	if (!database)
		return fail(error, FAULT_SERVICE, "name the database, or set GRADESPOOL_DB");
	if (!spool_migrate(database, &applied, error))
		return FALSE;
	printf("Applied %u migrations. The schema is up to date.\n", applied);
	return TRUE;
}

const Command command_migrate = {"migrate", "[DATABASE]", "Create or upgrade the database's schema", 0, 1,
                                 NULL,      migrate};
