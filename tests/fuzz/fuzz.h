/* What the harnesses share. Each defines LLVMFuzzerTestOneInput(), which libFuzzer calls. */
#ifndef FUZZ_H
#define FUZZ_H

#include <kq.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

/* A promise of the parser, beyond not crashing. */
#define REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

struct fuzz_input {
	const uint8_t *data;
	size_t bytes;
};

/* Takes what comes before the next form feed, so that one input can hold several files. */
struct fuzz_input fuzz_next_part(struct fuzz_input *input);
/* A copy with a terminator, to free. */
char *fuzz_text(struct fuzz_input input);
/* Where output goes that nobody reads. */
FILE *fuzz_sink(void);
/* Writes a file below the working directory, which `run` makes and removes. */
void fuzz_write(const char *path, struct fuzz_input content);

/* Writes a topology with one GPU and inspects it; NULL if libkq refuses. Close *context anyway. */
struct kq_device *fuzz_inspect(struct fuzz_input properties, struct fuzz_input gpu_id,
			       struct fuzz_input memory_bank, struct kq_context **context);

#endif
