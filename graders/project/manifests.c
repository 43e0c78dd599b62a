/* The Maven and Gradle files of the staff and of the student. */
#include "graders/project/catalog.h"
#include "graders/source/manifest.h"

#define MAX_MANIFESTS 16

static void add_manifests(GPtrArray *manifests, Files *files)
{
	g_autoptr(GPtrArray) all = files ? files_list(files) : g_ptr_array_new();
	guint count = 0;

	EACH (File, file, all)
		if (S_ISREG(file->mode) && path_is_manifest(file->path) && !path_is_on_the_side(file->path) &&
		    count++ < MAX_MANIFESTS)
			g_ptr_array_add(manifests, file);
}

static GPtrArray *brief_manifests(const Brief *brief)
{
	GPtrArray *manifests = g_ptr_array_new();

	add_manifests(manifests, brief->provided);
	add_manifests(manifests, brief->solution);
	add_manifests(manifests, brief->starter);
	return manifests;
}

static GPtrArray *catalog_manifests(const Catalog *catalog)
{
	GPtrArray *manifests = brief_manifests(&catalog->brief);

	add_manifests(manifests, catalog->upload);
	return manifests;
}

GPtrArray *project_manifests(const Project *project)
{
	return catalog_manifests(project->catalog);
}

gboolean project_has_staff_manifest(const Project *project)
{
	g_autoptr(GPtrArray) manifests = brief_manifests(&project->catalog->brief);

	return manifests->len > 0;
}

const Candidate *catalog_declared_class(const Catalog *catalog)
{
	g_autoptr(GPtrArray) manifests = catalog_manifests(catalog);

	EACH (File, file, manifests) {
		g_autoptr(Manifest) manifest = manifest_read(file->path, file->content, FALSE);

		EACH (Candidate, candidate, catalog->candidates)
			if (manifest->main_class && candidate->outline &&
			    g_strcmp0(candidate->outline->main_class, manifest->main_class) == 0)
				return candidate;
	}
	return NULL;
}
