#include "syntax.h"

#include <ctype.h>
#include <stdlib.h>

/* LLVM remarks on odd operands in C comments. */
static void remove_comments(char *text)
{
	char *start, *end;

	while ((start = strstr(text, "/*")) && (end = strstr(start, "*/")))
		memmove(start, end + 2, strlen(end + 2) + 1);
}

static char *end_of_word(char *at)
{
	for (int depth = 0; *at && (depth > 0 || (*at != ' ' && *at != ',')); at++)
		depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
	return at;
}

bool isa_split(const char *text, size_t length, struct statement *statement)
{
	bool operand_follows = true;

	if (length >= MAX_TEXT)
		return false;
	*statement = (struct statement){ 0 };
	memcpy(statement->storage, text, length);
	remove_comments(statement->storage);
	for (char *word = statement->storage; *(word += strspn(word, " "));) {
		char *end = end_of_word(word), separator = *end;

		if (statement->operand_count == MAX_WORDS || statement->modifier_count == MAX_WORDS)
			return false;
		if (!statement->mnemonic)
			statement->mnemonic = word;
		else if (operand_follows)
			statement->operands[statement->operand_count++] = word;
		else
			statement->modifiers[statement->modifier_count++] = word;
		operand_follows = separator == ',' || word == statement->mnemonic;
		*end = '\0';
		word = separator ? end + 1 : end;
	}
	return statement->mnemonic != NULL;
}

bool isa_all_taken(const struct statement *statement)
{
	for (unsigned i = 0; i < statement->modifier_count; i++)
		if (statement->modifiers[i])
			return false;
	return operands_left(statement) == 0;
}

bool isa_cut(char *text, const char *part)
{
	char *found = strstr(text, part);

	if (found)
		memmove(found, found + strlen(part), strlen(found + strlen(part)) + 1);
	return found != NULL;
}

bool isa_cut_prefix(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 && isa_cut(text, prefix);
}

/* Removes a wrapper such as "neg(" and ")". */
static bool unwrap(char *text, const char *opening)
{
	if (!isa_cut_prefix(text, opening))
		return false;
	if (*text)
		text[strlen(text) - 1] = '\0';
	return true;
}

static bool parse_named_register(const char *text, struct operand *operand)
{
	static const struct {
		const char *name;
		uint16_t reg;
		uint8_t dwords;
	} names[] = {
		{ "vcc", REG_VCC, 2 },
		{ "exec", REG_EXEC, 2 },
		{ "m0", REG_M0, 1 },
		{ "flat_scratch", REG_FLAT_SCRATCH, 2 },
		{ "xnack_mask", REG_XNACK_MASK, 2 },
		{ "src_scc", REG_SCC, 1 },
		{ "src_shared_base", REG_SHARED_BASE, 2 },
		{ "src_shared_limit", REG_SHARED_LIMIT, 2 },
		{ "src_private_base", REG_PRIVATE_BASE, 2 },
		{ "src_private_limit", REG_PRIVATE_LIMIT, 2 },
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		size_t length = strlen(names[i].name);

		if (strncmp(text, names[i].name, length) != 0)
			continue;
		operand->file = FILE_SGPR;
		operand->reg = (uint16_t)(names[i].reg + (strcmp(text + length, "_hi") == 0));
		operand->dwords = text[length] ? 1 : names[i].dwords;
		return true;
	}
	return false;
}

/* "7", "7.h" or "[4:7]" */
static bool parse_register_range(const char *text, unsigned limit, struct operand *operand)
{
	char *end;
	unsigned long first = strtoul(text + (*text == '['), &end, 10), last = first;

	if (*end == ':')
		last = strtoul(end + 1, &end, 10);
	if (*end == '.') {
		operand->field_first = end[1] == 'h' ? 16 : 0;
		operand->field_bits = 16;
	}
	operand->reg = (uint16_t)(operand->reg + first);
	operand->dwords = (uint8_t)(last - first + 1);
	return first <= last && last < limit;
}

static bool parse_register(const char *text, struct operand *operand)
{
	static const struct {
		const char *prefix;
		uint8_t file;
		uint16_t first, count;
	} files[] = {
		{ "v", FILE_VGPR, 0, 256 },
		{ "s", FILE_SGPR, 0, REG_VCC },
		{ "a", FILE_AGPR, 0, 256 },
		{ "ttmp", FILE_SGPR, REG_TTMP, REG_M0 - REG_TTMP },
	};

	for (size_t i = 0; i < sizeof(files) / sizeof(files[0]); i++) {
		size_t length = strlen(files[i].prefix);

		if (strncmp(text, files[i].prefix, length) != 0 ||
		    (text[length] != '[' && !isdigit((unsigned char)text[length])))
			continue;
		operand->file = files[i].file;
		operand->reg = files[i].first;
		return parse_register_range(text + length, files[i].count, operand);
	}
	return parse_named_register(text, operand);
}

/* The inline constants that are not integers. A table, since strtod depends on the locale. */
static bool parse_float(const char *text, enum type type, uint64_t *bits)
{
	static const struct {
		const char *text;
		double value;
	} constants[] = {
		{ "0.5", 0.5 },
		{ "1.0", 1 },
		{ "2.0", 2 },
		{ "4.0", 4 },
		{ "0.15915494", 0x1.45f306dc9c882p-3 }, /* 1/(2 pi), as the hardware has it */
	};
	bool negative = *text == '-';

	for (size_t i = 0; i < sizeof(constants) / sizeof(constants[0]); i++) {
		double value = negative ? -constants[i].value : constants[i].value;

		if (strncmp(text + negative, constants[i].text, strlen(constants[i].text)) != 0)
			continue;
		*bits = type_bits(type) == 64	? bits_F64(value)
			: type_bits(type) == 32 ? bits_F32((float)value)
						: bits_F16(value);
		return true;
	}
	return false;
}

/* Inline integers are printed in decimal, and 32-bit literals in hexadecimal. */
static bool parse_constant(const char *text, enum type type, struct operand *operand)
{
	char *end;

	operand->file = FILE_CONSTANT;
	if (strchr(text, '.'))
		return parse_float(text, type, &operand->constant);
	operand->constant = strtoull(text, &end, 0);
	if (strncmp(text, "0x", 2) == 0 && operand->constant <= UINT32_MAX) {
		if (type == F64)
			operand->constant <<= 32;
		else if (type == I64)
			operand->constant = (uint64_t)sign_extend(operand->constant, 32);
	}
	return end != text && *end == '\0';
}

bool isa_take_source(struct statement *statement, enum type type, struct operand *operand)
{
	if (operands_left(statement) == 0)
		return false;

	char *text = statement->operands[statement->operands_taken++];

	*operand = (struct operand){ .type = (uint8_t)type };
	operand->negate = unwrap(text, "neg(") ||
			  (!isdigit((unsigned char)text[1]) && isa_cut_prefix(text, "-"));
	operand->absolute = unwrap(text, "|") || unwrap(text, "abs(");
	operand->sign_extend = unwrap(text, "sext(");
	unwrap(text, "lit(");
	if (strcmp(text, "off") == 0)
		return true;
	if (strcmp(text, "null") == 0)
		return parse_constant("0", type, operand);
	return parse_register(text, operand) || parse_constant(text, type, operand);
}

bool isa_take_destination(struct statement *statement, enum type type, struct operand *operand)
{
	if (!isa_take_source(statement, type, operand))
		return false;
	if (operand->file == FILE_CONSTANT) {
		operand->file = FILE_SGPR;
		operand->reg = REG_DISCARD;
	}
	return operand->file != FILE_ABSENT;
}

const char *isa_take_modifier(struct statement *statement, const char *name)
{
	size_t length = strlen(name);

	for (unsigned i = 0; i < statement->modifier_count; i++) {
		const char *modifier = statement->modifiers[i];

		if (!modifier || strncmp(modifier, name, length) != 0 ||
		    (modifier[length] != ':' && modifier[length] != '\0'))
			continue;
		statement->modifiers[i] = NULL;
		return modifier + length + (modifier[length] == ':');
	}
	return NULL;
}

long isa_take_number(struct statement *statement, const char *name, long otherwise)
{
	const char *value = isa_take_modifier(statement, name);

	return value ? strtol(value, NULL, 0) : otherwise;
}

uint32_t isa_take_list(struct statement *statement, const char *name, unsigned bits,
		       uint32_t otherwise)
{
	const char *value = isa_take_modifier(statement, name);
	uint32_t list = 0;

	if (!value)
		return otherwise;
	for (unsigned at = 0; *value && at < 32; value++) {
		if (isdigit((unsigned char)*value)) {
			list |= (uint32_t)(*value - '0') << at;
			at += bits;
		}
	}
	return list;
}
