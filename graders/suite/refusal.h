/* Tells a program that refuses a line from one that works with it and then asks for the next. */
#pragma once

#include "graders/suite/screen.h"

/*
 * Whether the reply to the line `refused` is a result like that for the line `taken`: the same words with
 * other numbers, and no words of its own. Lines count as for `screen_reply`.
 */
gboolean refusal_is_result(const Screen *screen, guint refused, guint taken);
