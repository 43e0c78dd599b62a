/* What gradectl does in the database, for an admin. */
#pragma once

#include "spool/spool.h"

/* The nodes, and what else tells how the service is. */
json_t *spool_service_state(Spool *spool, GError **error);
/* Returns how the node then stands. */
json_t *spool_node_drain(Spool *spool, const char *node, gboolean draining, GError **error);

/* As a superuser: makes whichever of the database, its owner and root's login are missing. */
gboolean spool_create_local(GError **error);
/* As root: makes the programs' logins, and the first two keys if there never was one. Returns their secrets
 * by role. */
json_t *spool_furnish_local(GError **error);
