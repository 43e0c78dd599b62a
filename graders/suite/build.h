/* The `build` key, and the table of builders, which make source files into something that tests can run. */
#pragma once

#include "graders/suite/program.h"

extern const FieldType field_build;
extern const Builder *const builders[];
gboolean build_settle(BuildSpec *spec, GError **error);
const char *build_usual_file(const BuildSpec *spec);

/* `memcheck` may be NULL. */
Program *program_build(const BuildSpec *spec, Container *container, Project *project, guint uses,
                       const Memcheck *memcheck, GError **error);

/* builders/toolchains.c */
extern const Builder builder_rust, builder_go, builder_haskell, builder_ocaml, builder_r, builder_shell;

/* builders/c.c */
/* The compiler with the assignment's flags and the folders of the submission's headers. */
Words *c_compiler(const Program *program, Language language);
void c_add_libraries(Words *command, const Program *program);
gboolean c_build_object(Program *program, GError **error);
gboolean c_status_is_undefined(const Program *program);

/* builders/java.c. `before` may be NULL. */
char *java_classpath(const Program *program, const char *before);
/* Whether it was built here, and has no libraries or resources on its class path. */
gboolean java_has_only_classes(const Program *program);
Words *java_compiler(const char *classpath, const char *output);
Words *java_command(const char *classpath, const char *main_class);
/* Adds JUnit's jars, where Debian puts them. */
void java_add_junit(Words *classpath);
