/* The languages whose sources the suite knows. */
#pragma once

#include "config/files.h"

typedef enum {
	LANGUAGE_C,
	LANGUAGE_CPP,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	LANGUAGE_NONE
} Language;

#define HEADER_ENDINGS ".h .hh .hpp .hxx .tpp"

const char *language_name(Language language);
/* A header counts as C++, whose tokens include those of C. */
Language language_of_file(const char *path);
/* The one with the most sources, where C beside C++ is C++. */
Language language_of_files(Files *files);
/* The files to compile or run, which leaves out headers. Those of C++ include those of C. */
GPtrArray *language_sources(Files *files, Language language);
