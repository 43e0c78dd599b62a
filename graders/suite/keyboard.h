/* Gives a program its input as a person does: on a terminal, a line each time that it waits for one. */
#pragma once

#include "config/lib/span.h"
#include "graders/sandbox/container.h"

/* A terminal drops the rest of a longer line. */
#define KEYBOARD_MAX_LINE 4000

typedef struct {
	Span rest;        /* of the input */
	gboolean typed;   /* a line, at least */
	gboolean ran_out; /* the program waited after the last line */
} Keyboard;

/* For a step's listener. The line has no newline. */
void keyboard_type_line(Container *container, Span line);
void keyboard_end_input(Container *container);

/* Makes the step take its input from `keyboard`. Returns FALSE if that input cannot be typed. */
gboolean keyboard_attach(Keyboard *keyboard, Step *step);
/* Whether a Java program's errors, in valid UTF-8, show that a Scanner or a reader found no more input. */
gboolean keyboard_java_missed_input(const char *errors);
