/* A way to write an assignment. Each has a folder of its own, and a row in the table in format.c. */
#pragma once

#include "graders/assignment.h"

/* Only `load`, `grade` and `free_state` must be set among the functions. */
struct Format {
	const char
		*markers[4]; /* a folder that holds one of these files, in any letter case, has this format */
	gboolean (*is_marker)(const File *file); /* or this says so of any of its files */
	const char *named_markers;               /* those of them that a message names */
	const char *image_paths[3]; /* a folder with no marker has it if its image holds something here */
	/* Students may read the folder's README.md. In other graders' layouts, that is the staff's own. */
	gboolean readme_is_task;

	/* In place of reading the folder with all its links followed. */
	Files *(*read_folder)(const char *folder, GError **error);
	/* May run steps, if what they give goes in the assignment's `prepared`. Sets its `state`. */
	gboolean (*load)(Assignment *assignment, const File *marker, Container *container, GError **error);
	json_t *(*grade)(const Assignment *assignment, const Job *job, Container *container,
	                 Files *submission, GError **error);
	GDestroyNotify free_state;
	/* Adds lines for the staff on what loads but is likely a mistake. */
	void (*warn)(const Assignment *assignment, GString *log);
	/*
	 * For samples whose expectation is no score or verdict. Returns what was expected and is not so, or
	 * NULL.
	 */
	char *(*find_surprise)(const Assignment *assignment, const Sample *sample, const json_t *report,
	                       GString *log);
	/* The folders of `prepared` that hold good in any image, and so go into an export. */
	const char *portable[3];

	/*
	 * Its image recipe. Images are found again by a digest of their build context, so any change to what
	 * these give has every such image built anew.
	 */

	/* The name of the image that the marker asks for, or NULL. */
	char *(*declared_image)(const File *marker);
	/* Fills the build context, with a Dockerfile that runs setup.sh. Without it, that runs on Debian. */
	void (*plan_setup)(Files *files, Files *context);
	/*
	 * For a layout in which a Dockerfile is built outside the assignment's folder. The first adds to
	 * `files` what the build needs from around `folder`, and the second gives that back as the build
	 * context, or NULL. Such a folder may have no marker, so every format is asked.
	 */
	gboolean (*add_outer_context)(Files *files, const char *folder, GError **error);
	Files *(*outer_context)(Files *files);
};

/* It ends in NULL. */
extern const Format *const formats[];

/* Leaves both NULL if no format fits. */
gboolean format_find_by_marker(Files *files, const Format **format, const File **marker, GError **error);
/* `in_image` is what the image holds at the formats' paths. NULL if no format fits. */
const Format *format_find_in_image(Files *in_image);
/* For a message: "a, b or c". */
char *format_list_markers(void);
