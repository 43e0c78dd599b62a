/* Running C and C++ under a tool that finds memory errors and leaks. */
#pragma once

#include "graders/suite/suite.h"

struct Memcheck {
	const char *name;
	const char *compiler_flags;
	const char *prefix[12]; /* goes before the program; no word has a space */
	const char *finding;    /* a pattern whose first group says what is wrong */
	guint slowdown;
	const char *packages;
	gboolean is_strict; /* reachable memory counts too */
};

extern const FieldType field_memcheck;

/* The tool needs more than the program alone. */
void memcheck_widen(const Memcheck *memcheck, Limits *limits);
/* Fails the test if `log` has a finding, and returns whether it did. */
gboolean memcheck_judge(const Memcheck *memcheck, const GString *log, const Run *run, Result *result);
