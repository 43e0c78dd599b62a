/* The languages whose sources the suite knows. */
#pragma once

#include "config/lib/files.h"

typedef enum {
	LANGUAGE_C,
	LANGUAGE_CPP,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_NONE
} Language;

/* Templates' bodies, which make sense only where a header includes them. */
#define BODY_ENDINGS ".tpp .ipp .inl .tcc"
#define HEADER_ENDINGS ".h .hh .hpp .hxx " BODY_ENDINGS

const char *language_name(Language language);
/* A header counts as C++, whose tokens include those of C. */
Language language_of_file(const char *path);
/* Whether it is C or C++. */
gboolean language_is_c(Language language);
/* Whether sources of both can be parts of one program. */
gboolean languages_mix(Language one, Language other);
/* The files to compile or run, which leaves out headers. Those of C++ include those of C. */
GPtrArray *language_sources(Files *files, Language language);
