#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_reason;
static int exit_on_failure;

void check_exit_on_failure(void)
{
	exit_on_failure = 1;
}

void check_pass(void)
{
	CU_PASS("");
}

void check_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fprintf(stderr, "%s:%d: ", file, line);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	if (exit_on_failure)
		_Exit(1);
	CU_assertImplementation(CU_FALSE, line, format, file, "", CU_TRUE);
	abort(); /* a fatal assertion jumps out of the case */
}

void check_contains(const char *file, int line, const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		check_fail(file, line, "\"%s\" lacks \"%s\"", text ? text : "(null)", part);
	check_pass();
}

void check_skip(const char *reason)
{
	skip_reason = reason;
}

uint64_t check_random(uint64_t *state)
{
	uint64_t x = *state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

static int run_case(CU_pSuite suite, const struct check_case *one, unsigned number)
{
	int failed;

	skip_reason = NULL;
	failed = CU_run_test(suite, CU_add_test(suite, one->name, one->run)) != CUE_SUCCESS ||
		 CU_get_number_of_failures() > 0;
	printf("%s %u - %s", failed ? "not ok" : "ok", number, one->name);
	if (skip_reason && !failed)
		printf(" # SKIP %s", skip_reason);
	putchar('\n');
	fflush(stdout); /* before a case forks */
	return failed;
}

int check_run(const struct check_case *cases, size_t count, int argc, char **argv)
{
	unsigned ran = 0;
	int failed = 0;
	CU_pSuite suite;

	if (CU_initialize_registry() != CUE_SUCCESS)
		return 1;
	suite = CU_add_suite(argv[0], NULL, NULL);
	for (size_t i = 0; i < count; i++)
		if (argc < 2 || strstr(cases[i].name, argv[1]))
			failed |= run_case(suite, &cases[i], ++ran);
	printf("1..%u\n", ran);
	CU_cleanup_registry();
	return failed || !ran;
}
