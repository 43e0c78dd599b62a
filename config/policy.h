/*
 * What the registry says about who may hand in when, and what counts. The database enforces it, so C only
 * carries it from YAML to JSON. A new key takes one row in a table of policy.c.
 */
#pragma once

#include "config/lib/fields.h"

/* Policy keys share a map with others. With these among its groups, `fields_read_groups` knows them. */
FieldGroup policy_group(void);
FieldGroup course_policy_group(void);

/* Each picks its keys out of a map: the registry's top, and an assignment's entry. */
json_t *course_policy_read(const Yaml *map, GError **error);
json_t *policy_read(const Yaml *map, const json_t *course, GError **error);

/* Whether they have the shape that those two give. Either may be NULL. */
gboolean policy_json_is_valid(json_t *policy, json_t *course);
