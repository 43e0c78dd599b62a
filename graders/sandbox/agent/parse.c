/* Reads a FRAME_RUN. */
#include "graders/sandbox/agent/agent.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static char *take_string(char **cursor)
{
	char *string = *cursor;

	*cursor += strlen(string) + 1;
	return string;
}

static char **take_strings(char **cursor, uint32_t count)
{
	char **strings = calloc(count + 1, sizeof *strings);

	if (!strings)
		die("allocate arguments");
	for (uint32_t i = 0; i < count; i++)
		strings[i] = take_string(cursor);
	return strings;
}

void step_parse(Step *step, char *payload, uint32_t size)
{
	char *cursor = payload + sizeof step->wire;

	*step = (Step){.payload = payload, .size = size};
	memcpy(&step->wire, payload, sizeof step->wire);
	step->folder = take_string(&cursor);
	step->aside_folder = take_string(&cursor);
	step->preload = take_string(&cursor);
	step->arguments = take_strings(&cursor, step->wire.argument_count);
	step->variables = take_strings(&cursor, step->wire.variable_count);
	step->collect = take_strings(&cursor, step->wire.collect_count);
	step->service_commands = take_strings(&cursor, 2 * step->wire.service_count);
}

/* In an interpreter, a later program could read their lengths from the pointers. */
static void free_strings(char **strings)
{
	explicit_bzero(strings, malloc_usable_size(strings));
	free(strings);
}

void step_clear(Step *step)
{
	free_strings(step->arguments);
	free_strings(step->variables);
	free_strings(step->collect);
	free_strings(step->service_commands);
}
