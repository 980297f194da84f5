#include "support.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#define FIRST_ID_ROOM 16

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

/* Where that locale is missing, only ASCII is printable. */
static void make_printable(char *text)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	while (*text) {
		wchar_t character;
		int bytes = mbtowc(&character, text, strlen(text));

		if (bytes > 0 && iswprint((wint_t)character))
			text += bytes;
		else
			*text++ = '?';
	}
}

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list list)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, list);
	make_printable(text);
	fprintf(stderr, "kqsim: %s\n", text);
}

void complain(const char *format, ...)
{
	va_list list;

	va_start(list, format);
	print_message(format, list);
	va_end(list);
}

void quit(int status, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	print_message(format, list);
	va_end(list);
	exit(status);
}

void *allocate(size_t count, size_t bytes)
{
	void *memory = calloc(count ? count : 1, bytes);

	if (!memory)
		quit(EXIT_FAILED, "out of memory");
	return memory;
}

bool parse_number(const char *text, uint64_t *value)
{
	if (!*text || text[strspn(text, "0123456789")])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return !errno;
}

uint32_t ids_next(struct ids *ids)
{
	while (ids_find(ids, ids->lowest_free))
		ids->lowest_free++;
	return ids->lowest_free;
}

uint32_t ids_add(struct ids *ids, void *item)
{
	uint32_t id = ids_next(ids);

	if (id == ids->room) {
		ids->room = id ? 2 * id : FIRST_ID_ROOM;
		void **items = (void **)allocate(ids->room, sizeof(void *));

		for (uint32_t i = 0; i < id; i++)
			items[i] = ids->items[i];
		free((void *)ids->items);
		ids->items = items;
	}
	ids->items[id] = item;
	return id;
}

void *ids_find(const struct ids *ids, uint64_t id)
{
	return id < ids->room ? ids->items[id] : NULL;
}

void ids_remove(struct ids *ids, uint32_t id)
{
	ids->items[id] = NULL;
	if (id < ids->lowest_free)
		ids->lowest_free = id;
}

void ids_clear(struct ids *ids)
{
	free((void *)ids->items);
	*ids = (struct ids){ 0 };
}
