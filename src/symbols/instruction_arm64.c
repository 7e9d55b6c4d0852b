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

bool instruction_decode_arm64(const uint8_t *code, size_t size, struct instruction *out)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	*out = (struct instruction){ sizeof(word) };
	array_for_each(pattern, patterns) {
		int64_t range = INT64_C(1) << pattern->width;
		int64_t steps = word >> pattern->shift & (range - 1);

		if ((word & pattern->mask) != pattern->bits)
			continue;
		out->flow = pattern->flow;
		out->distance = (2 * steps < range ? steps : steps - range) * (int64_t)sizeof(word);
		out->is_conditional = pattern->shift;
		out->is_emulated = true;
		return true;
	}
	out->changes_only_flags = (word & 0xffffff3f) == 0xd503241f; /* bti */
	/* The other branches to a register authenticate it, and the kernel cannot probe them. */
	return (word & 0xfe000000) != 0xd6000000;
}
