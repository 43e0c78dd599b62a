/* A way out to the network that does not lead to the node's own loopback services. The relay is slirp4netns.
 */
#pragma once

#include "config/lib/base.h"

#define CONTAINER_HOSTS "127.0.0.1 localhost gradespool\n::1 localhost\n"
#define RELAY_RESOLVER "nameserver 10.0.2.3\n"

/* Moves this process to a namespace whose relay lasts as long as the process does. */
gboolean network_enter(GError **error);
