#include "decode.h"

#include "state.h"

#include <stdlib.h>

enum { INDEX_SLOTS = 4096 }; /* a power of two, well above the number of mnemonics */

struct index_slot {
	const char *name; /* not terminated: it points into a row's names */
	size_t length;
	const struct operation *operation;
};

static struct index_slot *slot_for(const char *name, size_t length)
{
	static struct index_slot slots[INDEX_SLOTS];
	size_t hash = 0;

	for (size_t i = 0; i < length; i++)
		hash = hash * 31 + (unsigned char)name[i];
	for (;; hash++) {
		struct index_slot *slot = &slots[hash % INDEX_SLOTS];

		if (!slot->name ||
		    (slot->length == length && memcmp(slot->name, name, length) == 0))
			return slot;
	}
}

static void index_table(const struct operation *row)
{
	for (; row->names; row++) {
		for (const char *name = row->names; *name; name += strspn(name, " ")) {
			size_t length = strcspn(name, " ");

			*slot_for(name, length) = (struct index_slot){ name, length, row };
			name += length;
		}
	}
}

const struct operation *isa_find_operation(const char *name)
{
	static bool indexed;

	if (!indexed) {
		index_table(isa_scalar_operations);
		index_table(isa_control_operations);
		index_table(isa_vector_operations);
		index_table(isa_lane_operations);
		index_table(isa_memory_operations);
		indexed = true;
	}
	return slot_for(name, strlen(name))->operation;
}

/* Turns "v_cmpx_lt_f32" into "v_cmp_f32", a condition and writes_exec. */
static void cut_condition(char *mnemonic, struct instruction *inst)
{
	/* In the hardware's order, where a condition's number is its set of relations. */
	static const char *const conditions[] = {
		"_f_", "_lt_",	"_eq_",	 "_le_",  "_gt_",  "_lg_",  "_ge_",  "_o_",
		"_u_", "_nge_", "_nlg_", "_ngt_", "_nle_", "_neq_", "_nlt_", "_tru_",
	};
	char *found;

	if (strncmp(mnemonic + 1, "_cmp", strlen("_cmp")) != 0)
		return;
	inst->writes_exec = isa_cut(mnemonic, "x");
	for (uint32_t i = 0; i < sizeof(conditions) / sizeof(conditions[0]); i++) {
		if ((found = strstr(mnemonic, conditions[i]))) {
			inst->immediate = i;
			memmove(found, strchr(found + 1, '_'), strlen(strchr(found + 1, '_')) + 1);
			return;
		}
	}
	if (isa_cut(mnemonic, "_ne"))
		inst->immediate = LESS | GREATER;
	else if (isa_cut(mnemonic, "_t"))
		inst->immediate = LESS | EQUAL | GREATER | UNORDERED;
}

/* Reduces the mnemonic to a name in the tables, noting what the other parts said. */
static const struct operation *resolve(struct decoding *decoding, struct instruction *inst)
{
	static const char *const encodings[] = { "_e32", "_e64", "_sdwa", "_dpp", "dual_" };
	char *mnemonic = decoding->statement.mnemonic;
	const struct operation *operation;

	for (size_t i = 0; i < sizeof(encodings) / sizeof(encodings[0]); i++)
		isa_cut(mnemonic, encodings[i]);
	if ((operation = isa_find_operation(mnemonic)))
		return operation;
	if (isa_cut_segment(mnemonic, inst))
		return isa_find_operation(mnemonic);
	if (strncmp(mnemonic, "v_pk_", strlen("v_pk_")) == 0)
		decoding->packed = isa_cut(mnemonic, "pk_");
	else
		cut_condition(mnemonic, inst);
	return isa_find_operation(mnemonic);
}

static bool decode_statement(struct decoding *decoding, const char *text, size_t length,
			     struct instruction *inst)
{
	if (!isa_split(text, length, &decoding->statement))
		return false;
	inst->immediate = (uint16_t)decoding->first_word;
	inst->operation = resolve(decoding, inst);
	if (!inst->operation)
		return false;
	inst->run = inst->operation->run;
	/* A row without `bind` needs no more than the immediate. */
	return !inst->operation->bind ||
	       (inst->operation->bind(decoding, inst) && isa_all_taken(&decoding->statement));
}

static void note_register(struct instruction *inst, const struct operand *operand)
{
	uint16_t *end = operand->file == FILE_VGPR ? &inst->vgpr_end : &inst->agpr_end;
	/* The type counts too: 64 bits are read whatever the text calls the operand. */
	unsigned dwords = GREATER_OF(operand->dwords, type_bits(operand->type) / 32);

	if (is_per_lane(operand) && operand->reg + dwords > *end)
		*end = (uint16_t)(operand->reg + dwords);
}

static void note_registers(struct instruction *inst)
{
	for (const struct instruction *part = inst; part; part = part->partner) {
		note_register(inst, &part->dst);
		for (unsigned i = 0; i < MAX_SOURCES; i++)
			note_register(inst, &part->src[i]);
	}
	if (inst->operation->bytes)
		note_register(inst, &inst->memory.lane);
}

struct instruction *isa_add_partner(struct instruction *inst)
{
	struct instruction *partner = malloc(sizeof(*partner));

	if (partner)
		memcpy(partner, inst, sizeof(*partner));
	return inst->partner = partner;
}

static bool decode_text(struct decoding *decoding, struct instruction *inst)
{
	static const char dual_separator[] = " :: ";
	const char *second = strstr(inst->text, dual_separator);

	if (!second)
		return decode_statement(decoding, inst->text, strlen(inst->text), inst);
	return isa_add_partner(inst) &&
	       decode_statement(decoding, inst->text, (size_t)(second - inst->text), inst) &&
	       decode_statement(decoding, second + strlen(dual_separator),
				strlen(second) - strlen(dual_separator), inst->partner);
}

struct instruction *isa_decode(const struct isa_family *family, uint32_t first_word,
			       const char *text)
{
	struct decoding decoding = { .family = family, .first_word = first_word };
	struct instruction *inst = calloc(1, sizeof(*inst) + strlen(text) + 1);

	if (!inst)
		return NULL;
	memcpy(inst->text, text, strlen(text) + 1);
	if (decode_text(&decoding, inst))
		note_registers(inst);
	else
		inst->run = NULL;
	return inst;
}

void isa_instruction_free(struct instruction *inst)
{
	free(inst->partner);
	free(inst);
}
