/* The settings files of gradespool.fcgi and graderd. */
#pragma once

#include "config/lib/yaml.h"

#define API_SETTINGS "/etc/gradespool/api.yaml"
#define GRADERD_SETTINGS "/etc/gradespool/graderd.yaml"
#define DEFAULT_STATE_FOLDER "/var/lib/gradespool"
#define DEFAULT_IMAGE_MEMORY (4 * GIB)
#define DEFAULT_IMAGE_DISK (40 * GIB)

typedef struct {
	Yaml *document; /* owns the strings */
	const char *database;
	const char *notifications; /* the same, unless that loses them */
	const char *socket;
	const char *public_url;
	const char *ca_file;
	guint64 max_upload;
	guint64 max_queue;
	guint64 submits_at_once, submits_per_minute;
	guint64 threads;
	guint64 max_waiting;
	guint64 connections;
} ApiSettings;

typedef struct {
	Yaml *document; /* owns the strings */
	const char *database;
	const char *notifications; /* the same, unless that loses them */
	const char *name;
	const char *user;
	const char *runtime;
	const char *state;
	const char *ca_file;
	const Yaml *networked_courses, *labels, *devices;
	guint64 workers, jobe_workers;
	guint64 memory, min_free_disk;
	guint64 image_memory, image_disk;
	guint64 lease_ms;
	gboolean speedups;
} GraderdSettings;

gboolean settings_load_api(const char *path, ApiSettings *settings, GError **error);
gboolean settings_load_graderd(const char *path, GraderdSettings *settings, GError **error);
/* The same without the connection strings, which never enter this process's memory. Its child says what is
 * wrong. */
gboolean settings_load_graderd_without_secrets(const char *path, GraderdSettings *settings);

/* Whether the places for images have `min_free_disk`. */
gboolean settings_disks_have_room(const GraderdSettings *settings, GError **error);

/* Reads `--config FILE` and `--version`. Exits after a usage error, the help or the version. */
char *settings_path_from_arguments(int argc, char **argv, const char *summary, const char *usual_path);
