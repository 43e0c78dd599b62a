/* The JSON Schema of assignment.yaml, made from the tables that read it. */
#pragma once

#include "config/lib/base.h"

json_t *suite_schema(void);
