/* Reads /proc/PID/stat. */
#include "graders/sandbox/agent/agent.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As proc(5) numbers them. The first three are the pid, the name and the state. */
enum {
	FIELD_PARENT = 4,
	FIELD_TERMINAL = 7,
	FIELD_FLAGS = 9,
	FIELD_USER_TICKS = 14,
	FIELD_SYSTEM_TICKS = 15,
	FIELD_CHILDRENS_USER_TICKS = 16,
	FIELD_CHILDRENS_SYSTEM_TICKS = 17,
	FIELD_START_TIME = 22,
};

bool process_read(pid_t pid, Process *process)
{
	char path[40];
	char text[1024];
	uint64_t fields[FIELD_START_TIME + 1];

	snprintf(path, sizeof path, "/proc/%d/stat", pid);
	read_text(AT_FDCWD, path, text, sizeof text);

	/* The name may hold anything, so it reaches to the last parenthesis. */
	const char *before_name = strchr(text, '(');
	char *after_name = strrchr(text, ')');

	if (!before_name || !after_name || strlen(after_name) < strlen(") R"))
		return false;

	char *rest = after_name + strlen(") R");

	for (int field = FIELD_PARENT; field <= FIELD_START_TIME; field++)
		fields[field] = strtoull(rest, &rest, 10);
	*process = (Process){
		.pid = pid,
		.parent = (pid_t)fields[FIELD_PARENT],
		.state = after_name[2],
		.terminal = fields[FIELD_TERMINAL],
		.flags = fields[FIELD_FLAGS],
		.cpu_ticks = fields[FIELD_USER_TICKS] + fields[FIELD_SYSTEM_TICKS] +
	                     fields[FIELD_CHILDRENS_USER_TICKS] + fields[FIELD_CHILDRENS_SYSTEM_TICKS],
		.started_at = fields[FIELD_START_TIME],
	};
	*after_name = '\0';
	snprintf(process->name, sizeof process->name, "%s", before_name + 1);
	return true;
}
