/* The files of sql/, which are compiled in. */
#pragma once

#include "config/lib/base.h"

typedef struct {
	const char *path; /* below sql/ */
	const char *text;
	char *sha256;
} SqlFile;

typedef struct {
	GPtrArray *migrations, *code, *steps; /* SqlFile, each in the order of its paths */
	char *sha256;                         /* of the migrations and the code */
} Schema;

const Schema *schema_get(void);

typedef enum {
	SCHEMA_CURRENT,
	SCHEMA_OLDER,      /* it lacks migrations, or is empty */
	SCHEMA_0_9_0,      /* the same, with the ledger of that release */
	SCHEMA_OTHER_CODE, /* it has these tables, with another release's functions */
	SCHEMA_UNKNOWN,
} SchemaState;

/* `digests` is what gradespool.schema_digests() gives: each migration's, and last that of the whole. */
SchemaState schema_compare(const char *digests);
