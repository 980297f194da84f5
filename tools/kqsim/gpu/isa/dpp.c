/* Turns a DPP control into a table of the lane that each lane reads. */
#include "decode.h"

#include <stdlib.h>

enum { ROW = 16, BANK = 4, NO_LANE = MAX_LANES, ALL_FOUR = 0xf };

enum control {
	QUAD_PERM,
	DPP8,
	ROW_SHL,
	ROW_SHR,
	ROW_ROR,
	WAVE_SHL,
	WAVE_SHR,
	WAVE_ROL,
	WAVE_ROR,
	ROW_MIRROR,
	ROW_HALF_MIRROR,
	ROW_BCAST,
	ROW_SHARE,
	ROW_NEWBCAST,
	ROW_XMASK,
	CONTROL_COUNT,
};

static const char *const control_names[CONTROL_COUNT] = {
	"quad_perm",	   "dpp8",	"row_shl",   "row_shr",	     "row_ror",
	"wave_shl",	   "wave_shr",	"wave_rol",  "wave_ror",     "row_mirror",
	"row_half_mirror", "row_bcast", "row_share", "row_newbcast", "row_xmask",
};

/* A list is "[a,b,...]", with one digit for each lane of a small group. */
static unsigned listed_lane(const char *list, unsigned lane, unsigned group)
{
	return lane / group * group + (unsigned)(list[1 + 2 * (lane % group)] - '0');
}

static unsigned source_lane(enum control control, const char *argument, unsigned lane)
{
	unsigned n = (unsigned)strtoul(argument, NULL, 0), column = lane % ROW, row = lane - column;

	switch (control) {
	case QUAD_PERM:
		return listed_lane(argument, lane, 4);
	case DPP8:
		return listed_lane(argument, lane, 8);
	case ROW_SHL:
		return column + n < ROW ? lane + n : NO_LANE;
	case ROW_SHR:
		return column >= n ? lane - n : NO_LANE;
	case ROW_ROR:
		return row + (column - n) % ROW;
	case WAVE_SHL:
		return lane + 1;
	case WAVE_SHR:
		return lane > 0 ? lane - 1 : NO_LANE;
	case WAVE_ROL:
		return (lane + 1) % MAX_LANES;
	case WAVE_ROR:
		return (lane - 1) % MAX_LANES;
	case ROW_MIRROR:
		return lane ^ (ROW - 1);
	case ROW_HALF_MIRROR:
		return lane ^ (ROW / 2 - 1);
	case ROW_BCAST: /* the last lane of the row, or half of the wave, before this one */
		return lane > n ? lane - lane % (n + 1) - 1 : NO_LANE;
	case ROW_XMASK:
		return lane ^ n;
	default:
		return row + n;
	}
}

static void take_masks(struct statement *statement, struct dpp *dpp)
{
	long rows = isa_take_number(statement, "row_mask", ALL_FOUR);
	long banks = isa_take_number(statement, "bank_mask", ALL_FOUR);

	for (unsigned lane = 0; lane < MAX_LANES; lane++)
		if (rows >> (lane / ROW) & banks >> (lane % ROW / BANK) & 1)
			dpp->writable |= UINT64_C(1) << lane;
}

void isa_take_dpp(struct statement *statement, struct vector_modifiers *vector)
{
	struct dpp *dpp = &vector->dpp;

	for (enum control control = 0; control < CONTROL_COUNT; control++) {
		const char *argument = isa_take_modifier(statement, control_names[control]);

		if (!argument)
			continue;
		for (unsigned lane = 0; lane < MAX_LANES; lane++)
			dpp->source[lane] = (uint8_t)source_lane(control, argument, lane);
		take_masks(statement, dpp);
		dpp->zero_if_missing =
			isa_take_modifier(statement, "bound_ctrl") || control == DPP8;
		dpp->reads_inactive = isa_take_number(statement, "fi", 0);
		vector->has_dpp = true;
		return;
	}
}
