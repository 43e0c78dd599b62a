/*
 * The driver and the student's code write to one stream, so the last line does not show who wrote it. For a
 * run, the key "scores" in the staff's code is therefore replaced by a random word. The driver's line then
 * has that word, which a submission cannot know without reading the driver. The word is as long as the key,
 * so it also fits inside a tar archive or a compiled program.
 */
#include "config/lib/span.h"
#include "graders/formats/autolab/lab.h"
#include "graders/formats/mentions.h"

#include <string.h>
#include <sys/random.h>

#define KEY_SIZE (sizeof SCORES_KEY - 1)

/* The first letter keeps the two marks apart, and both from the key. */
static void draw(char *mark, char first)
{
	guchar noise[KEY_SIZE] = {};

	if (getentropy(noise, sizeof noise) < 0)
		g_error("the kernel has no random numbers");
	mark[0] = first;
	for (gsize i = 1; i < KEY_SIZE; i++)
		mark[i] = (char)('a' + noise[i] % 26);
}

Marks marks_draw(void)
{
	Marks marks = {};

	draw(marks.staffs, 'q');
	draw(marks.students, 'z');
	return marks;
}

static gboolean is_quote(char character)
{
	return character == '"' || character == '\'';
}

/* In quotes, which may be escaped; or bare, as in {scores: …}, which Autolab also reads. */
static gboolean is_key(Span text, const char *word)
{
	const char *after = word + KEY_SIZE;

	if (word == text.start || after == text.end)
		return FALSE;
	if (is_quote(word[-1]))
		return is_quote(*after) || *after == '\\';
	while (word - 1 > text.start && word[-1] == ' ')
		word--;
	return word[-1] == '{' && *after == ':';
}

GBytes *mark_content(GBytes *content, const char *mark)
{
	Span text = span_of_bytes(content);
	char *marked = NULL;

	for (const char *word = memmem(text.start, span_size(text), SCORES_KEY, KEY_SIZE); word;
	     word = memmem(word + 1, text.end - word - 1, SCORES_KEY, KEY_SIZE)) {
		if (!is_key(text, word))
			continue;
		if (!marked)
			marked = g_memdup2(text.start, span_size(text));
		memcpy(marked + (word - text.start), mark, KEY_SIZE);
	}
	return marked ? g_bytes_new_take(marked, span_size(text)) : g_bytes_ref(content);
}

/* A handout often has the driver, and students hand the whole folder back. */
static gboolean is_staffs(const Lab *lab, const File *file)
{
	const File *original = mentions_staffs_copy(lab->unpacked, file);
	g_autoptr(GBytes) tidied = original ? bytes_unix_text(original->content) : NULL;

	return tidied && g_bytes_equal(tidied, file->content);
}

static gboolean has_word(const File *file)
{
	Span text = span_of_bytes(file->content);

	return S_ISREG(file->mode) && memmem(text.start, span_size(text), SCORES_KEY, KEY_SIZE);
}

Files *mark_submission(const Lab *lab, Files *chosen, const Marks *marks)
{
	g_autoptr(GPtrArray) all = files_list(chosen);
	Files *marked = files_new();

	files_add_all(marked, chosen);
	EACH (File, file, all) {
		if (!has_word(file))
			continue;

		const char *mark = is_staffs(lab, file) ? marks->staffs : marks->students;
		g_autoptr(GBytes) content = mark_content(file->content, mark);

		files_add(marked, file->path, file->mode, content);
	}
	return marked;
}

gboolean mark_may_disturb(Files *chosen)
{
	g_autoptr(GPtrArray) all = files_list(chosen);

	EACH (File, file, all)
		if (has_word(file))
			return TRUE;
	return FALSE;
}
