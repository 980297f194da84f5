/* CUnit with TAP output, and assertions that print the values they compared. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <CUnit/CUnit.h>
#include <stdint.h>

struct check_case {
	const char *name;
	void (*run)(void);
};

// clang-format off
#define CASE(function) { #function, function }
// clang-format on

/* Defines main(). An argument to the program runs only the cases whose name contains it. */
#define CHECK_MAIN(...)                                                                            \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		static const struct check_case cases[] = { __VA_ARGS__ };                          \
		return check_run(cases, sizeof(cases) / sizeof(cases[0]), argc, argv);             \
	}

/* Each of these ends the case when it fails. */
#define CHECK(condition)                                                                           \
	((condition) ? check_pass() : check_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_EQ(actual, expected)                                                                 \
	check_equal(__FILE__, __LINE__, #actual, (int64_t)(actual), (int64_t)(expected))
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, text, part)

int check_run(const struct check_case *cases, size_t count, int argc, char **argv);
void check_pass(void);
_Noreturn void check_fail(const char *file, int line, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void check_contains(const char *file, int line, const char *text, const char *part);
/* Marks the running case as skipped; the case should then return. */
void check_skip(const char *reason);
/* For a forked child, which must not go on to the next case. */
void check_exit_on_failure(void);
/* A seeded generator for property tests (SplitMix64). */
uint64_t check_random(uint64_t *state);

/* Inline, so that static analysis sees that a failed comparison does not return. */
static inline void check_equal(const char *file, int line, const char *what, int64_t actual,
			       int64_t expected)
{
	if (actual != expected)
		check_fail(file, line, "%s is %lld (%#llx), not %lld (%#llx)", what,
			   (long long)actual, (long long)actual, (long long)expected,
			   (long long)expected);
	check_pass();
}

#endif
