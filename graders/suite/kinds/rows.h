/*
 * Compares the results of two queries. A result is a line of names and then a line for each row, with tabs
 * between SQL literals, as shims/sql.py writes it.
 */
#pragma once

#include "graders/suite/result.h"

/* The index of the result's column of that name, in any letter case; or -1. */
int rows_find_column(Span rows, const char *name);
guint rows_count_columns(Span rows);

/* `ordered` holds the indexes, as guint, of the columns whose values must come in the expected order. */
void rows_judge(Span expected, Span actual, const GArray *ordered, Result *result);
