/* pandas' frames and series, and long lists, as rows that can be compared and shown. */
#pragma once

#include "graders/suite/literal.h"

/* Whether it is a frame or a series. */
gboolean literal_is_table(const Literal *literal);
/* The same for a value that has not been parsed. */
gboolean text_is_table(const char *text);
/* One of the two is a table. The other may be the list or the map that staff wrote for it. */
gboolean tables_equal(const Literal *expected, const Literal *actual, const LiteralRules *rules);
/*
 * For two values that are not equal: how their rows differ, to follow "f() returned", with the first such
 * rows appended to `shown`. NULL if they have no rows, or if they are plain lists and `lists_too` is not set.
 */
char *tables_contrast(const Literal *expected, const Literal *actual, const LiteralRules *rules,
                      gboolean lists_too, GString *shown);
