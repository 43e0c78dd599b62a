/* Short ways to read and write the JSON of jansson. Each takes NULL as an object with no keys. */
#pragma once

#include "config/lib/base.h"

/* NULL unless it is a string. */
const char *json_get_text(const json_t *object, const char *key);
/* 0 unless it is a number. */
double json_get_number(const json_t *object, const char *key);
gboolean json_says(const json_t *object, const char *key, const char *text);
/* Sets a key to text that may hold any bytes. Does nothing if the text is NULL or empty. */
void json_set_text(json_t *object, const char *key, const char *text, gssize size);

/* NULL unless it is JSON. `flags` are jansson's. */
json_t *json_from_bytes(GBytes *text, size_t flags);
/* Compact JSON, for `g_free`. */
char *json_to_text(const json_t *value);
/* Likewise, but a text stands for itself. */
char *json_describe(const json_t *value);
