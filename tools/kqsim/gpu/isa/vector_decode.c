/* Operands and modifiers of vector ALU instructions: VOP1/2/3/C, SDWA, packed and mixed forms. */
#include "decode.h"

/* As arguments for bit_field, on the first word. */
#define ENCODING 26, 6
#define VOP3_OP_SEL 11, 4
#define GFX9_VOP3P_ENCODING 23, 9

enum { GFX9_VOP3 = 0x34, GFX10_VOP3 = 0x35, GFX9_VOP3P = 0x1a7, EVERY_SOURCE = 7 };
enum { SHORT_FORM_HIGH_HALF = 128 };

/* Where the sources of a packed or mixed instruction come from: a bit for each source. */
struct selection {
	uint32_t high, negate;
};

static void select_half(struct operand *operand, bool high)
{
	operand->field_first = high ? 16 : 0;
	operand->field_bits = 16;
}

static bool is_16_bit(const struct operand *operand)
{
	return operand->type != NONE && type_bits(operand->type) == 16;
}

static bool is_vop3(const struct decoding *decoding)
{
	uint64_t encoding = bit_field(decoding->first_word, ENCODING);

	if (decoding->family->generation >= 10)
		return encoding == GFX10_VOP3;
	return encoding == GFX9_VOP3 &&
	       bit_field(decoding->first_word, GFX9_VOP3P_ENCODING) != GFX9_VOP3P;
}

static unsigned explicit_sources(const struct operation *operation)
{
	unsigned count = 0;

	while (count < MAX_SOURCES && operation->source[count] != NONE)
		count++;
	return count - (operation->flags & ACCUMULATES ? 1 : 0);
}

/* An inline constant of a packed integer operation has 32 bits. */
static enum type constant_type(const struct decoding *decoding, enum type type)
{
	return decoding->packed && type != F16 ? F32 : type;
}

static bool take_sources(struct decoding *decoding, struct instruction *inst)
{
	const struct operation *operation = inst->operation;

	for (unsigned i = 0; i < explicit_sources(operation); i++) {
		enum type type = inst->src[i].from_half ? F16 : operation->source[i];
		bool from_half = inst->src[i].from_half;

		if (!isa_take_source(&decoding->statement, constant_type(decoding, type),
				     &inst->src[i]) ||
		    inst->src[i].file == FILE_ABSENT)
			return false;
		inst->src[i].type = operation->source[i];
		inst->src[i].from_half = from_half;
	}
	return true;
}

static bool take_operands(struct decoding *decoding, struct instruction *inst)
{
	const struct operation *operation = inst->operation;
	struct statement *statement = &decoding->statement;

	if (operation->result != NONE &&
	    (!isa_take_destination(statement, operation->result, &inst->dst) ||
	     inst->dst.file < FILE_VGPR))
		return false;
	/* From gfx10 on, v_cmpx writes EXEC alone. */
	if ((operation->flags & WRITES_MASK) &&
	    operands_left(statement) > explicit_sources(operation) &&
	    (!isa_take_destination(statement, U64, &inst->mask_out) ||
	     inst->mask_out.file != FILE_SGPR))
		return false;
	if (!take_sources(decoding, inst))
		return false;
	if (!(operation->flags & READS_MASK))
		return true;
	inst->mask_in = (struct operand){ .file = FILE_SGPR, .reg = REG_VCC };
	return operands_left(statement) == 0 || isa_take_source(statement, U64, &inst->mask_in);
}

/* "BYTE_2", "WORD_1" or "DWORD" */
static void select_sdwa_field(struct operand *operand, const char *name)
{
	if (!name)
		return;
	operand->field_bits = name[0] == 'B' ? 8 : name[0] == 'W' ? 16 : 32;
	if (operand->field_bits < 32)
		operand->field_first =
			(uint8_t)(operand->field_bits * (name[strlen(name) - 1] - '0'));
}

static void take_sdwa(struct statement *statement, struct instruction *inst)
{
	const char *unused = isa_take_modifier(statement, "dst_unused");

	select_sdwa_field(&inst->dst, isa_take_modifier(statement, "dst_sel"));
	select_sdwa_field(&inst->src[0], isa_take_modifier(statement, "src0_sel"));
	select_sdwa_field(&inst->src[1], isa_take_modifier(statement, "src1_sel"));
	if (unused)
		inst->vector.unused = strcmp(unused, "UNUSED_PRESERVE") == 0 ? UNUSED_PRESERVE
				      : strcmp(unused, "UNUSED_SEXT") == 0   ? UNUSED_SIGN
									     : UNUSED_ZERO;
}

/* From gfx11 on, the short encodings use the top bit of a register's number for its high half. */
static void split_short_form(struct operand *operand)
{
	if (is_16_bit(operand) && operand->file == FILE_VGPR &&
	    operand->reg >= SHORT_FORM_HIGH_HALF) {
		operand->reg -= SHORT_FORM_HIGH_HALF;
		select_half(operand, true);
	}
}

/* LLVM versions print halves differently, or not at all, so this goes by the encoding. */
static void select_halves(struct decoding *decoding, struct instruction *inst)
{
	struct operand *operands[] = { &inst->src[0], &inst->src[1], &inst->src[2], &inst->dst };
	uint64_t op_sel = is_vop3(decoding) ? bit_field(decoding->first_word, VOP3_OP_SEL) : 0;
	bool short_form = decoding->first_word >> 31 == 0;

	if (is_vop3(decoding))
		isa_take_modifier(&decoding->statement, "op_sel");
	for (unsigned i = 0; i <= MAX_SOURCES; i++) {
		if (is_16_bit(operands[i]) && op_sel >> i & 1)
			select_half(operands[i], true);
		else if (short_form && decoding->family->generation >= 11)
			split_short_form(operands[i]);
	}
	if (inst->operation->flags & HIGH_HALF)
		select_half(&inst->dst, true);
	if (is_16_bit(&inst->dst) &&
	    (decoding->family->generation >= 10 || inst->operation->flags & KEEPS_HIGH)) {
		select_half(&inst->dst, inst->dst.field_first != 0);
		inst->vector.unused = UNUSED_PRESERVE;
	}
}

bool isa_take_output_modifiers(struct statement *statement, struct instruction *inst)
{
	long times = isa_take_number(statement, "mul", 0);
	bool is_float = type_is_float(inst->dst.type);

	inst->vector.output_scale = isa_take_modifier(statement, "div") ? 0.5f : (float)times;
	inst->vector.clamp = isa_take_modifier(statement, "clamp") != NULL;
	inst->dst.modified = is_float && (inst->vector.clamp || inst->vector.output_scale != 0);
	/* On a comparison, clamp only asks for an exception. */
	return is_float || inst->dst.type == NONE || !inst->vector.clamp ||
	       inst->operation->flags & SATURATES;
}

static void finish(struct instruction *inst)
{
	if (inst->operation->flags & ACCUMULATES)
		inst->src[explicit_sources(inst->operation)] = inst->dst;
	inst->dst.modified |= inst->dst.field_bits != 0;
	for (struct operand *source = inst->src; source < inst->src + MAX_SOURCES; source++)
		source->modified = source->field_bits || source->absolute || source->negate ||
				   source->from_half;
}

static void select_element(struct operand *operand, bool high)
{
	if (is_16_bit(operand)) {
		select_half(operand, high);
	} else if (operand->file == FILE_CONSTANT) {
		operand->constant >>= high ? 32 : 0;
	} else {
		operand->reg += high;
		operand->dwords = 1;
	}
}

static void make_element(struct instruction *inst, bool high, struct selection from)
{
	select_element(&inst->dst, high);
	inst->vector.unused = UNUSED_PRESERVE;
	for (unsigned i = 0; i < explicit_sources(inst->operation); i++) {
		select_element(&inst->src[i], from.high >> i & 1);
		inst->src[i].negate = from.negate >> i & 1;
	}
	finish(inst);
}

/* A packed instruction is the plain one twice, once for each element of the result. */
static bool unpack(struct statement *statement, struct instruction *inst)
{
	struct selection low = { isa_take_list(statement, "op_sel", 1, 0),
				 isa_take_list(statement, "neg_lo", 1, 0) };
	struct selection high = { isa_take_list(statement, "op_sel_hi", 1, EVERY_SOURCE),
				  isa_take_list(statement, "neg_hi", 1, 0) };
	bool is_move = explicit_sources(inst->operation) == 1;

	if (!isa_add_partner(inst))
		return false;
	/* v_pk_mov_b32 has a source for each element, and op_sel chooses within both. */
	if (is_move) {
		high.high = low.high >> 1;
		if (!isa_take_source(statement, U32, &inst->partner->src[0]))
			return false;
	}
	make_element(inst, false, low);
	make_element(inst->partner, true, high);
	return true;
}

static void take_mixed_types(struct statement *statement, struct instruction *inst)
{
	uint32_t halves = isa_take_list(statement, "op_sel_hi", 1, 0);

	for (unsigned i = 0; i < MAX_SOURCES; i++)
		inst->src[i].from_half = halves >> i & 1;
}

static void take_mixed_halves(struct statement *statement, struct instruction *inst)
{
	uint32_t high = isa_take_list(statement, "op_sel", 1, 0);

	for (unsigned i = 0; i < MAX_SOURCES; i++)
		if (inst->src[i].from_half)
			select_half(&inst->src[i], high >> i & 1);
}

/* A dot product's modifiers, or v_bitop3's truth table. */
static void take_immediate(struct statement *statement, struct instruction *inst)
{
	if (inst->operation->flags & DOT)
		inst->immediate = isa_take_list(statement, "op_sel", 1, 0) << DOT_OP_SEL |
				  isa_take_list(statement, "op_sel_hi", 1, EVERY_SOURCE)
					  << DOT_OP_SEL_HI |
				  isa_take_list(statement, "neg_lo", 1, 0) << DOT_NEG_LO |
				  isa_take_list(statement, "neg_hi", 1, 0) << DOT_NEG_HI;
	else if (inst->operation->result != NONE)
		inst->immediate = (uint32_t)isa_take_number(statement, "bitop3", 0);
}

bool isa_bind_vector(struct decoding *decoding, struct instruction *inst)
{
	struct statement *statement = &decoding->statement;

	if (inst->operation->flags & MIXED)
		take_mixed_types(statement, inst);
	if (!take_operands(decoding, inst) || !isa_take_output_modifiers(statement, inst))
		return false;
	if (decoding->packed)
		return unpack(statement, inst);
	if (inst->operation->flags & MIXED)
		take_mixed_halves(statement, inst);
	select_halves(decoding, inst);
	take_sdwa(statement, inst);
	take_immediate(statement, inst);
	isa_take_dpp(statement, &inst->vector);
	finish(inst);
	return !inst->vector.has_dpp || inst->src[0].file >= FILE_VGPR;
}

/* A swap is two moves at once. */
bool isa_bind_swap(struct decoding *decoding, struct instruction *inst)
{
	inst->operation =
		isa_find_operation(inst->operation->result == U16 ? "v_mov_b16" : "v_mov_b32");
	if (!isa_bind_vector(decoding, inst) || inst->src[0].file < FILE_VGPR ||
	    !isa_add_partner(inst))
		return false;
	inst->partner->dst = inst->src[0];
	inst->partner->src[0] = inst->dst;
	if (is_16_bit(&inst->dst))
		select_half(&inst->partner->dst, inst->src[0].field_first != 0);
	finish(inst->partner);
	return true;
}
