/* A connection to the spool. It connects when first used, and again whenever the connection is lost. */
#pragma once

#include "config/lib/base.h"

#include <jansson.h>

typedef struct Spool Spool;

typedef enum {
	SPOOL_UNREACHABLE, /* trying again may help */
	SPOOL_STALLED,     /* it took longer than its patience; what it did may or may not be stored */
	SPOOL_WRONG_SCHEMA,
	SPOOL_REFUSED,
	SPOOL_INVALID,  /* what the caller asked makes no sense, and the message says why */
	SPOOL_DECLINED, /* the message names a refusal */
} SpoolError;
#define SPOOL_ERROR (g_quark_from_static_string("gradespool-spool"))

#define SPOOL_LOCAL "postgresql:///gradespool"

#define SPOOL_CHANNEL_WORK "gradespool_work"
#define SPOOL_CHANNEL_JOBE "gradespool_jobe"
#define SPOOL_CHANNEL_ERRANDS "gradespool_errands"
#define SPOOL_CHANNEL_SIGNER "gradespool_signer"
/* The payload is a job's id or, for a version, its assignment's. */
#define SPOOL_CHANNEL_DONE "gradespool_done"

/* `channel` is one to listen on, or NULL. Both strings are borrowed. One thread at a time may use it. */
Spool *spool_new(const char *database, const char *channel);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* How long each later call may take, beside a second for every 4 MiB that it sends. 0, as at first, is for
 * ever. */
void spool_set_patience(Spool *spool, guint seconds);

/* Asks the server something, and fails if its schema is not the one that this program was built with. */
gboolean spool_check(Spool *spool, GError **error);

/* `payload` is NULL if any may have been missed. */
typedef void (*SpoolNotice)(const char *payload);
/* Returns after notifications, after the timeout, or once `wake` can be read. `notice` may be NULL. */
void spool_wait(Spool *spool, int timeout_ms, int wake, SpoolNotice notice);

/* Brings the schema up to date, in one transaction, and says how many migrations that took. */
gboolean spool_migrate(const char *database, guint *applied, GError **error);
