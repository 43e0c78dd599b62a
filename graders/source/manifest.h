/* What a Maven or Gradle project declares. Its files are read, and never run. */
#pragma once

#include "config/lib/files.h"

typedef struct {
	GPtrArray *libraries; /* each as GROUP:ARTIFACT:VERSION, where the version may be empty */
	char *main_class;     /* or NULL */
} Manifest;

/* A pom.xml, a Gradle script or Gradle's catalog of versions. */
gboolean path_is_manifest(const char *path);
/* What cannot be understood is passed over. With `for_users`, only the libraries that its users need too. */
Manifest *manifest_read(const char *path, GBytes *content, gboolean for_users);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)
