#include "family.h"

// clang-format off
#define GFX9_SHARED								\
	.cus_per_wgp = 1, .pipes = 4, .cu_bitmap_stride = 1,			\
	.save = { 40, 512, 8, UINT32_MAX },					\
	.scratch = { 1024, (1 << 13) - 1, false, 1u << 31, 0x00ea4fac },	\
	.cache_flush = { { 0xc0055800, 0x28840000, 0xffffffff, 0xff }, 7 },	\
	.sdma = { 0x5, false }
#define GFX9_HW_ID(se_bits) {							\
	.me = { 30, 2 }, .pipe = { 6, 2 }, .hqd = { 24, 3 }, .vmid = { 20, 4 },	\
	.se = { 13, se_bits }, .array = { 12, 1 }, .cu = { 8, 4 }, .simd = { 4, 2 } }

#define RDNA_SHARED								\
	.cus_per_wgp = 2,							\
	.cache_flush = { { 0xc0065800, 0, 0xffffffff, 0xff, 0, 0, 0, 0x4381 }, 8 }, \
	.sdma = { 0x30005, true }
#define RDNA_HW_ID(se_bits) {							\
	.me = { 8, 2 }, .pipe = { 4, 2 }, .hqd = { 0, 4 }, .vmid = { 24, 4 },	\
	.se = { 18, se_bits }, .array = { 16, 1 }, .cu = { 10, 4 }, .simd = { 8, 2 } }

static const struct kqi_generation vega = { GFX9_SHARED, .hw_id = GFX9_HW_ID(2) };
static const struct kqi_generation cdna = { GFX9_SHARED, .hw_id = GFX9_HW_ID(3) };
static const struct kqi_generation gfx10 = {
	RDNA_SHARED, .hw_id = RDNA_HW_ID(2), .pipes = 4, .cu_bitmap_stride = 1,
	.save = { 32, 0, 12, 0x7000 },
	.scratch = { 1024, (1 << 13) - 1, false, 1u << 31, 0x21814fac },
};
static const struct kqi_generation gfx11 = {
	RDNA_SHARED, .hw_id = RDNA_HW_ID(3), .pipes = 4, .cu_bitmap_stride = 2,
	.save = { 32, 0, 12, UINT32_MAX },
	.scratch = { 256, (1 << 15) - 1, true, 1u << 30, 0x20814fac },
};
static const struct kqi_generation gfx12 = {
	RDNA_SHARED, .hw_id = RDNA_HW_ID(3), .pipes = 2, .cu_bitmap_stride = 2,
	.save = { 32, 0, 12, UINT32_MAX },
	.scratch = { 256, (1 << 18) - 1, true, 1u << 30, 0x20814fac },
};

static const struct kqi_family families[] = {
	/* name     version  ELF machines VMIDs XCCs          VGPR bytes */
	{ "gfx900",   90000, 0x2c, 0x51,  8, false, &vega,  0x40000, 0 },
	{ "gfx906",   90006, 0x2f, 0x51,  8, false, &vega,  0x40000, 0 },
	{ "gfx908",   90008, 0x30, 0,    13, false, &cdna,  0x80000, 0 },
	{ "gfx90a",   90010, 0x3f, 0,    13, false, &cdna,  0x80000, 0 },
	{ "gfx942",   90402, 0x4c, 0x5f, 13, true,  &cdna,  0x80000, 0 },
	{ "gfx950",   90500, 0x4f, 0x5f, 13, true,  &cdna,  0x80000, 0 },
	{ "gfx1010", 100100, 0x33, 0x52,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1011", 100101, 0x34, 0x52,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1012", 100102, 0x35, 0x52,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1013", 100103, 0x42, 0x52,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1030", 100300, 0x36, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1031", 100301, 0x37, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1032", 100302, 0x38, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1033", 100303, 0x39, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1034", 100304, 0x3e, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1035", 100305, 0x3d, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1036", 100306, 0x45, 0x53,  8, false, &gfx10, 0x40000, 0 },
	{ "gfx1100", 110000, 0x41, 0x54,  8, false, &gfx11, 0x60000, 0 },
	{ "gfx1101", 110001, 0x46, 0x54,  8, false, &gfx11, 0x60000, 0 },
	{ "gfx1102", 110002, 0x47, 0x54,  8, false, &gfx11, 0x40000, 0 },
	{ "gfx1103", 110003, 0x44, 0x54,  8, false, &gfx11, 0x40000, 0 },
	{ "gfx1150", 110500, 0x43, 0x54,  8, false, &gfx11, 0x40000, 0 },
	{ "gfx1151", 110501, 0x4a, 0x54,  8, false, &gfx11, 0x60000, 0x40000 },
	{ "gfx1152", 110502, 0x55, 0x54,  8, false, &gfx11, 0x40000, 0 },
	{ "gfx1153", 110503, 0x58, 0x54,  8, false, &gfx11, 0x40000, 0 },
	{ "gfx1200", 120000, 0x48, 0x59,  8, false, &gfx12, 0x60000, 0 },
	{ "gfx1201", 120001, 0x4e, 0x59,  8, false, &gfx12, 0x60000, 0 },
};
// clang-format on

const struct kqi_family *kqi_family_by_version(uint64_t version)
{
	for (size_t i = 0; i < ARRAY_LEN(families); i++)
		if (families[i].version == version)
			return &families[i];
	return NULL;
}

const struct kqi_family *kqi_family_by_elf_machine(uint32_t machine)
{
	for (size_t i = 0; i < ARRAY_LEN(families); i++)
		if (families[i].elf_machine == machine)
			return &families[i];
	return NULL;
}
