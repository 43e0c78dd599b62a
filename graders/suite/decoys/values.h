/* Expected values as tests write them, and others to put in their place. */
#pragma once

#include "graders/suite/decoys/bodies.h"

/*
 * Whether the tokens are only literals and the language's own containers. The student's types never count:
 * with an unfinished constructor or comparison, all of their values are equal.
 */
gboolean value_is_literal(const Source *source, Range range);
/* Text for a number or a string, too far from it for a wrong answer or a tolerance to reach; or NULL. */
char *value_far_from(const Source *source, guint index, GRand *random);
/* A number that no program arrives at by accident. */
char *value_arbitrary(GRand *random);
