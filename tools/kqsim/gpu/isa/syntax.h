/* Splits the text that LLVM prints for an instruction, and reads its operands and modifiers. */
#ifndef KQSIM_ISA_SYNTAX_H
#define KQSIM_ISA_SYNTAX_H

#include "instruction.h"

enum { MAX_TEXT = 320, MAX_WORDS = 12 };

/* "mnemonic operand, operand modifier modifier:value" */
struct statement {
	char storage[MAX_TEXT];
	char *mnemonic;
	char *operands[MAX_WORDS], *modifiers[MAX_WORDS]; /* a modifier is NULL once taken */
	unsigned operand_count, modifier_count, operands_taken;
};

bool isa_split(const char *text, size_t length, struct statement *statement);
/* Whether every operand and modifier has been taken. */
bool isa_all_taken(const struct statement *statement);

static inline unsigned operands_left(const struct statement *statement)
{
	return statement->operand_count - statement->operands_taken;
}

/* Each reads the next operand. The type says how to encode a constant. */
bool isa_take_source(struct statement *statement, enum type type, struct operand *operand);
bool isa_take_destination(struct statement *statement, enum type type, struct operand *operand);

/* What follows "name:", or "" for a bare "name", or NULL if the modifier is not there. */
const char *isa_take_modifier(struct statement *statement, const char *name);
long isa_take_number(struct statement *statement, const char *name, long otherwise);
/* Reads "[1,0,1]" into a word with `bits` bits for each element, the first lowest. */
uint32_t isa_take_list(struct statement *statement, const char *name, unsigned bits,
		       uint32_t otherwise);

/* These edit a mnemonic in place, and say whether they found the part. */
bool isa_cut(char *text, const char *part);
bool isa_cut_prefix(char *text, const char *prefix);

#endif
