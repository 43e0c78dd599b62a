/* registry.yaml: the assignments of a course. */
#pragma once

#include "config/policy.h"

#define ASSIGNMENT_MAX_SIZE (400 * MIB)
#define DEFAULT_TIMEOUT_MINUTES 5

/* What the registry says about how an assignment is run. It is part of a version. Zero means unset. */
typedef struct {
	const char *image;
	guint64 timeout_minutes;
	double max_score;
	const Yaml *environment;
	const Yaml *labels; /* that a node must have */
	struct RunResources {
		guint64 memory_mb;
		double cpu_limit;
		guint64 pids_limit;
	} resources;
} RunOptions;

typedef struct {
	const Yaml *yaml;
	const char *id;
	const char *description;
	gboolean enabled;
	char *folder; /* or an archive; NULL if the image holds it all */
	RunOptions options;
	json_t *policy;
} RegistryEntry;

typedef struct {
	Yaml *document;
	json_t *course_policy;
	GPtrArray *entries;
} Registry;

Registry *registry_load(const char *path, GError **error);
void registry_free(Registry *registry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Registry, registry_free)

gboolean assignment_id_is_valid(const char *id);

/* Options travel to the workers as JSON with the registry's keys. `options` borrows from `yaml`. */
json_t *run_options_to_json(const RunOptions *options);
gboolean run_options_read(const Yaml *yaml, RunOptions *options, GError **error);
