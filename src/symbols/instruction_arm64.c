#include "symbols/instruction.h"

/* clang-format off */
static const struct pattern {
	uint32_t mask, bits;
	enum flow flow;
	uint8_t shift, width; /* of a jump's distance, which counts instructions */
} patterns[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 }, /* b */
	{ 0xff000010, 0x54000000, FLOW_JUMP, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, FLOW_JUMP, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, FLOW_JUMP, 5, 14 }, /* tbz, tbnz */
	{ 0xfc000000, 0x94000000, FLOW_CALL }, /* bl */
	{ 0xfffffc1f, 0xd63f0000, FLOW_CALL }, /* blr */
	{ 0xfffffc1f, 0xd61f0000, FLOW_INDIRECT_JUMP }, /* br */
	{ 0xfffffc1f, 0xd65f0000, FLOW_RETURN }, /* ret */
};
/* clang-format on */

/* Of the lowest bits. */
static int64_t sign_extended(uint32_t bits, unsigned int width)
{
	int64_t range = INT64_C(1) << width, number = bits & (range - 1);

	return 2 * number < range ? number : number - range;
}

static bool is_landing_pad(uint32_t word)
{
	return (word & 0xffffff3f) == 0xd503241f; /* bti */
}

bool instruction_decode_arm64(const uint8_t *code, size_t size, struct instruction *out)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	*out = (struct instruction){ sizeof(word) };
	array_for_each(pattern, patterns) {
		if ((word & pattern->mask) != pattern->bits)
			continue;
		out->flow = pattern->flow;
		out->distance = sign_extended(word >> pattern->shift, pattern->width) *
				(int64_t)sizeof(word);
		out->is_conditional = pattern->shift;
		out->is_emulated = true;
		return true;
	}
	out->changes_only_flags = is_landing_pad(word);
	/* The other branches to a register authenticate it, and the kernel cannot probe them. */
	return (word & 0xfe000000) != 0xd6000000;
}

/* It begins: adrp x16, PAGE; ldr x17, [x16, OFFSET] */
uint64_t stub_slot_arm64(const uint8_t *code, uint64_t address)
{
	uint32_t words[STUB_SIZE / sizeof(uint32_t)], *adrp = words;
	int64_t pages;

	memcpy(words, code, sizeof(words));
	adrp += is_landing_pad(*words);
	if ((adrp[0] & 0x9f00001f) != 0x90000010 || (adrp[1] & 0xffc003ff) != 0xf9400211)
		return 0;
	pages = sign_extended((adrp[0] >> 5 << 2) | (adrp[0] >> 29 & 3), 21);
	address += (adrp - words) * sizeof(*words);
	return (address & ~UINT64_C(0xfff)) + pages * 4096 +
	       (adrp[1] >> 10 & 0xfff) * sizeof(uint64_t);
}
