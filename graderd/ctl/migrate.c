/* gradectl migrate */
#include "graderd/ctl/ctl.h"
#include "spool/spool.h"

#include <stdio.h>

static gboolean migrate(char **operands, GError **error)
{
	const char *database = operands ? operands[0] : admin_database();
	guint applied;

	if (!spool_migrate(database, &applied, error))
		return FALSE;
	printf("Applied %u migrations. The schema is up to date.\n", applied);
	return TRUE;
}

const Command command_migrate = {"migrate", "[DATABASE]", "Create or upgrade the database's schema", 0, 1,
                                 NULL,      migrate};
