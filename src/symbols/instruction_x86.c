#include "symbols/instruction.h"

#define LONGEST 15
#define REX_W 0x08

/*
 * What follows each opcode:
 *   .  nothing             m  a ModRM operand       x  it is not known
 *   b  1 byte              B  ModRM and 1 byte      g  as B for test, and else as m
 *   z  2 or 4 bytes        Z  ModRM and 2 or 4      G  as Z for test, and else as m
 *   v  2, 4 or 8 bytes     p  it is a prefix
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxxmmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
			       "xxxxxxxxxxxxxxxx................xxxmppppzZbB....bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmx..........x.....xxxx....bz......bbbbbbbbvvvvvvvv"
			       "BBx.xxBZx.xx.bxxmmmmxxx.mmmmmmmmbbbbbbbbzzxb....p.pp..gG......mm";
static const char two_bytes[] = "mmmmx.....x.xm.xmmmmmmmmmmmmmmmmxxxxxxxxmmmmmmmm......x.xxxxxxxx"
				"mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.xxxxmmmm"
				"zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mBmxx...mBmmmmmmmmmmmmmBmmmmm"
				"mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

_Static_assert(sizeof(one_byte) == 257 && sizeof(two_bytes) == 257, "one letter for each opcode");

enum opcode_map {
	MAP_NONE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
};

struct parts {
	bool has_prefix, has_short_operand;
	uint8_t rex, map, opcode, modrm;
	int64_t immediate;
};

/* Each of these returns what follows the part that it reads. */

static const uint8_t *read_prefixes(const uint8_t *at, struct parts *parts)
{
	for (int count = 0; count < LONGEST && one_byte[*at] == 'p'; count++) {
		parts->has_prefix = true;
		parts->has_short_operand |= *at++ == 0x66;
	}
	if ((*at & 0xf0) == 0x40)
		parts->rex = *at++;
	return at;
}

static const uint8_t *read_opcode(const uint8_t *at, struct parts *parts)
{
	switch (*at) {
	case 0x0f:
		parts->map = at[1] == 0x38 ? MAP_0F38 : at[1] == 0x3a ? MAP_0F3A : MAP_0F;
		at += parts->map == MAP_0F ? 1 : 2;
		break;
	case 0xc5: /* VEX, in two bytes */
		parts->map = MAP_0F;
		at += 2;
		break;
	case 0xc4: /* VEX, in three */
		parts->map = (at[1] & 0x1f) ?: UINT8_MAX;
		at += 3;
		break;
	case 0x62: /* EVEX */
		parts->map = (at[1] & 0x0f) ?: UINT8_MAX;
		at += 4;
		break;
	}
	parts->opcode = *at;
	return at + 1;
}

static const uint8_t *read_modrm(const uint8_t *at, struct parts *parts)
{
	unsigned int mode = *at >> 6, base = *at & 7;

	parts->modrm = *at++;
	if (mode == 3)
		return at;
	if (base == 4)
		base = *at++ & 7;
	return at + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static unsigned int extension_of(const struct parts *parts)
{
	return parts->modrm >> 3 & 7;
}

static const uint8_t *read_immediate(const uint8_t *at, char form, struct parts *parts)
{
	bool is_wide = parts->rex & REX_W;
	size_t usual = parts->has_short_operand && !is_wide ? 2 : 4, size = 0;
	int32_t number;

	if (form == 'g' || form == 'G')
		size = extension_of(parts) > 1 ? 0 : form == 'g' ? 1 : usual;
	else if (form == 'b' || form == 'B')
		size = 1;
	else if (form == 'z' || form == 'Z' || form == 'v')
		size = form == 'v' && is_wide ? 8 : usual;
	memcpy(&number, at, sizeof(number));
	parts->immediate = size == 1 ? (int8_t)*at : number;
	return at + size;
}

static char form_of(const struct parts *parts)
{
	const char by_map[] = { one_byte[parts->opcode], two_bytes[parts->opcode], 'm', 'B' };

	return (char)(parts->map < sizeof(by_map) ? by_map[parts->map] : 'x');
}

static bool is(const struct parts *parts, enum opcode_map map, uint8_t first, uint8_t last)
{
	return parts->map == map && parts->opcode >= first && parts->opcode <= last;
}

static bool is_plain(const struct parts *parts, uint8_t opcode)
{
	return is(parts, MAP_NONE, opcode, opcode);
}

static enum flow flow_of(const struct parts *parts)
{
	if (is(parts, MAP_NONE, 0x70, 0x7f) || is(parts, MAP_0F, 0x80, 0x8f) ||
	    is(parts, MAP_NONE, 0xe0, 0xe3) || is_plain(parts, 0xe9) || is_plain(parts, 0xeb))
		return FLOW_JUMP;
	if (is_plain(parts, 0xe8) || (is_plain(parts, 0xff) && extension_of(parts) / 2 == 1))
		return FLOW_CALL;
	if (is_plain(parts, 0xff) && extension_of(parts) / 2 == 2)
		return FLOW_INDIRECT_JUMP;
	return is_plain(parts, 0xc3) ? FLOW_RETURN : FLOW_NEXT;
}

static void describe_stack(const struct parts *parts, struct instruction *out)
{
	bool is_wide = (parts->rex & (REX_W | 1)) == REX_W;
	bool is_on_sp = is_wide && (parts->modrm & 0xc7) == 0xc4;
	bool has_constant = is_on_sp && (is_plain(parts, 0x81) || is_plain(parts, 0x83));
	enum {
		ADD = 0,
		AND = 4,
		SUB = 5,
		PUSH = 6
	};

	if (is(parts, MAP_NONE, 0x50, 0x57) || is_plain(parts, 0x68) || is_plain(parts, 0x6a) ||
	    (is_plain(parts, 0xff) && extension_of(parts) == PUSH))
		out->stack_growth = sizeof(uint64_t);
	else if (has_constant && (extension_of(parts) == SUB || extension_of(parts) == ADD))
		out->stack_growth = (int32_t)(extension_of(parts) == SUB ? parts->immediate :
									   -parts->immediate);
	out->sets_frame_pointer =
		parts->rex == 0x48 && is_plain(parts, 0x89) && parts->modrm == 0xe5;
	out->grows_stack_at_run_time =
		(has_constant && extension_of(parts) == AND) ||
		(is_on_sp && (is_plain(parts, 0x29) || is_plain(parts, 0x89)));
}

bool instruction_decode_x86(const uint8_t *code, size_t size, struct instruction *out)
{
	uint8_t padded[3 * LONGEST] = { 0 };
	struct parts parts = { 0 };
	const uint8_t *at;
	bool is_landing_pad;
	char form;

	memcpy(padded, code, MIN(size, LONGEST));
	at = read_opcode(read_prefixes(padded, &parts), &parts);
	form = form_of(&parts);
	if (strchr("mBZgG", form))
		at = read_modrm(at, &parts);
	at = read_immediate(at, form, &parts);

	*out = (struct instruction){ at - padded, flow_of(&parts) };
	out->distance = (int64_t)out->length + parts.immediate;
	out->is_emulated = !parts.has_prefix &&
			   (is(&parts, MAP_NONE, 0x50, 0x57) ||
			    (out->flow == FLOW_JUMP && !is(&parts, MAP_NONE, 0xe0, 0xe3)));
	out->is_conditional =
		out->flow == FLOW_JUMP && !is_plain(&parts, 0xe9) && !is_plain(&parts, 0xeb);
	is_landing_pad = is(&parts, MAP_0F, 0x1e, 0x1e) && parts.modrm == 0xfa; /* endbr64 */
	out->changes_only_flags = is_landing_pad || is(&parts, MAP_0F, 0x1f, 0x1f) ||
				  is(&parts, MAP_NONE, 0x84, 0x85) ||
				  is(&parts, MAP_NONE, 0x38, 0x3d) ||
				  (is(&parts, MAP_NONE, 0x80, 0x83) && extension_of(&parts) == 7);
	describe_stack(&parts, out);
	return form != 'x' && form != 'p' && out->length <= MIN(size, LONGEST);
}

uint64_t stub_slot_x86(const uint8_t *code, uint64_t address)
{
	size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
	int32_t distance;

	at += code[at] == 0xf2; /* bnd */
	memcpy(&distance, code + at + 2, sizeof(distance));
	return code[at] == 0xff && code[at + 1] == 0x25 ? address + at + 6 + distance : 0;
}
