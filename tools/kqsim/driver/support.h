/* Small things that every part of kqsim uses. */
#ifndef KQSIM_SUPPORT_H
#define KQSIM_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define PAGE_BYTES UINT64_C(4096)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define US_NS UINT64_C(1000)
#define MS_NS UINT64_C(1000000)
#define SECOND_NS UINT64_C(1000000000)
#define NEVER UINT64_MAX

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) / unit * unit;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

uint64_t clock_ns(clockid_t clock);
/* Prints "kqsim: ..." to stderr, with control characters made harmless. */
void complain(const char *format, ...) PRINTF(1);
_Noreturn void quit(int status, const char *format, ...) PRINTF(2);
/* Zeroed memory; ends kqsim if there is none. */
void *allocate(size_t count, size_t bytes);
/* Decimal digits and nothing else. */
bool parse_number(const char *text, uint64_t *value);

/* Hands out the lowest free number, as Linux does for handles, events and queue IDs. */
struct ids {
	void **items;
	uint32_t room, lowest_free;
};

uint32_t ids_next(struct ids *ids);
uint32_t ids_add(struct ids *ids, void *item);
void *ids_find(const struct ids *ids, uint64_t id);
void ids_remove(struct ids *ids, uint32_t id);
void ids_clear(struct ids *ids);

#endif
