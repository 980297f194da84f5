/* From LLVM's text to an instruction that can run. */
#ifndef KQSIM_ISA_DECODE_H
#define KQSIM_ISA_DECODE_H

#include "family.h"
#include "syntax.h"

struct decoding {
	const struct isa_family *family;
	uint32_t first_word; /* some fields are simpler to read from the encoding than the text */
	struct statement statement;
	bool packed; /* the mnemonic had "pk_" cut out of it */
};

/*
 * The result is released with isa_instruction_free. If the interpreter lacks the instruction, it
 * has the text and no `run`. NULL: no memory.
 */
struct instruction *isa_decode(const struct isa_family *family, uint32_t first_word,
			       const char *text);
void isa_instruction_free(struct instruction *inst);
const struct operation *isa_find_operation(const char *name);
/* Gives the instruction a partner that is a copy of it. NULL: no memory. */
struct instruction *isa_add_partner(struct instruction *inst);

/* The `bind` functions that several tables use. */
bool isa_bind_scalar(struct decoding *decoding, struct instruction *inst);
bool isa_bind_vector(struct decoding *decoding, struct instruction *inst);
bool isa_bind_swap(struct decoding *decoding, struct instruction *inst);
bool isa_bind_memory(struct decoding *decoding, struct instruction *inst);

/* Takes clamp, mul and div; false if the operation cannot honour them. */
bool isa_take_output_modifiers(struct statement *statement, struct instruction *inst);
/* Takes the DPP modifiers, if there are any. */
void isa_take_dpp(struct statement *statement, struct vector_modifiers *vector);
/* For "global_load_dword" and the like: notes the segment, and leaves "load_dword". */
bool isa_cut_segment(char *mnemonic, struct instruction *inst);

#endif
