#include "sources/perf/group_spec.h"

struct former {
	group_specs *out;
	members unplaced;
	const struct grouping *how;
};

int group_spec_open(const struct group_spec *spec, struct group **group, struct place place)
{
	AUTO_FREE const struct perf_event_attr **attrs = xcalloc(spec->members.len, sizeof(void *));

	for (size_t i = 0; i < spec->members.len; i++)
		attrs[i] = &spec->members.at[i].encoding->attr;
	return group_open(group, attrs, spec->members.len, place);
}

bool group_specs_equal(const struct group_spec *a, const struct group_spec *b)
{
	if (a->members.len != b->members.len)
		return false;
	for (size_t i = 0; i < a->members.len; i++) {
		const struct member *left = &a->members.at[i], *right = &b->members.at[i];

		if (left->counter != right->counter ||
		    left->encoding->domain != right->encoding->domain ||
		    (left->counter && left->encoding != right->encoding))
			return false;
	}
	return true;
}

void group_spec_free(struct group_spec *spec)
{
	vec_free(&spec->members);
	free(spec->own_leader);
	free(spec);
}

static struct group_spec *add_group(group_specs *out)
{
	vec_push(out, NEW(struct group_spec));
	return *vec_last(out);
}

/* Appends a group whose leader is a copy of this encoding, and is no counter's. */
static struct group_spec *group_specs_add_led_by(group_specs *out, struct encoding leader)
{
	struct group_spec *spec = add_group(out);

	spec->own_leader = NEW(struct encoding);
	*spec->own_leader = leader;
	vec_push(&spec->members, (struct member){ .encoding = spec->own_leader });
	return spec;
}

void group_spec_add_all(struct group_spec *spec, const struct group_spec *other)
{
	vec_for_each(member, &other->members)
		vec_push(&spec->members, *member);
}

bool group_spec_halve(const struct group_spec *spec, group_specs *out)
{
	struct group_spec *half = NULL;

	if (spec->members.len < 2 || spec->members.at[1].encoding->needs_slots)
		return false;
	for (size_t i = 0; i < spec->members.len; i++) {
		if (i == 0 || i == (spec->members.len + 1) / 2)
			half = add_group(out);
		vec_push(&half->members, spec->members.at[i]);
	}
	return true;
}

static bool hint_has(const struct group_hint *hint, const struct counter *counter)
{
	vec_for_each(event, &hint->events) {
		if (counter && (*event)->spec == &counter->spec)
			return true;
	}
	return false;
}

/* With no hint, the members sought are those that need slots. */
static bool is_sought(const struct member *member, const struct group_hint *hint)
{
	const struct encoding *encoding = member->encoding;

	if (!hint)
		return encoding->needs_slots;
	/* Only a leader can be pinned or exclusive. */
	return hint_has(hint, member->counter) &&
	       (hint->explicit || !(encoding->attr.pinned || encoding->attr.exclusive));
}

/* Returns a PMU on which members are still sought, or 0. Software events need no group. */
static uint32_t next_domain(const struct former *former, const struct group_hint *hint)
{
	vec_for_each(member, &former->unplaced) {
		if (member->encoding->domain && is_sought(member, hint))
			return member->encoding->domain;
	}
	return 0;
}

static void take_unplaced(struct former *former, uint32_t domain, const struct group_hint *hint,
			  members *taken)
{
	size_t kept = 0;

	vec_for_each(member, &former->unplaced) {
		if (member->encoding->domain == domain && is_sought(member, hint))
			vec_push(taken, *member);
		else
			former->unplaced.at[kept++] = *member;
	}
	former->unplaced.len = kept;
}

static bool have_same_levels(const struct encoding *a, const struct encoding *b)
{
	return a->domain == b->domain && a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_guest == b->attr.exclude_guest &&
	       a->attr.exclude_host == b->attr.exclude_host;
}

/* A topdown event is a share of its leader's slots, and a group can have each share only once. */
static bool can_follow(const struct group_spec *spec, const struct encoding *topdown)
{
	vec_for_each(member, &spec->members) {
		if (member->encoding->attr.config == topdown->attr.config)
			return false;
	}
	return have_same_levels(group_spec_leader(spec), topdown);
}

static struct group_spec *slots_group_for(struct former *former, const struct encoding *topdown)
{
	vec_for_each(spec, former->out) {
		if (can_follow(*spec, topdown))
			return *spec;
	}
	vec_for_each(member, &former->unplaced) {
		if (member->encoding->attr.config == SLOTS_CONFIG &&
		    have_same_levels(member->encoding, topdown)) {
			struct group_spec *spec = add_group(former->out);

			vec_push(&spec->members, *member);
			vec_swap_remove(&former->unplaced, member - former->unplaced.at);
			return spec;
		}
	}
	return group_specs_add_led_by(former->out, encoding_of_slots(topdown));
}

/* These are the first groups to be formed. */
static void form_topdown_groups(struct former *former)
{
	members followers = { 0 };

	for (uint32_t domain; (domain = next_domain(former, NULL));)
		take_unplaced(former, domain, NULL, &followers);
	vec_for_each(follower, &followers) {
		struct group_spec *spec = slots_group_for(former, follower->encoding);

		vec_push(&spec->members, *follower);
	}
	vec_free(&followers);
}

static bool try_to_join(const struct former *former, struct group_spec *spec,
			const struct member *unplaced, size_t count)
{
	size_t before = spec->members.len;

	for (size_t i = 0; i < count; i++)
		vec_push(&spec->members, unplaced[i]);
	if (spec->members.len > 1 && !former->how->fits(former->how->context, spec))
		spec->members.len = before;
	return spec->members.len > before;
}

/* A group that already has some of the hint's counters on this PMU. */
static struct group_spec *find_relatives(const struct former *former, uint32_t domain,
					 const struct group_hint *hint)
{
	vec_for_each(spec, former->out) {
		vec_for_each(member, &(*spec)->members) {
			if (member->encoding->domain == domain && hint_has(hint, member->counter))
				return *spec;
		}
	}
	return NULL;
}

static void form_hinted_group(struct former *former, const struct group_hint *hint)
{
	for (uint32_t domain; (domain = next_domain(former, hint));) {
		struct group_spec *spec = find_relatives(former, domain, hint);
		members unplaced = { 0 };

		take_unplaced(former, domain, hint, &unplaced);
		if (spec && try_to_join(former, spec, unplaced.at, unplaced.len))
			unplaced.len = 0;
		spec = NULL;
		vec_for_each(member, &unplaced) {
			if (spec && try_to_join(former, spec, member, 1))
				continue;
			spec = add_group(former->out);
			vec_push(&spec->members, *member);
		}
		vec_free(&unplaced);
	}
}

/* These never wait for a counter, so sharing a group changes none of their counts. */
static bool is_plain_software(const struct encoding *encoding)
{
	return encoding->attr.type == PERF_TYPE_SOFTWARE && !encoding->attr.pinned &&
	       !encoding->attr.exclusive;
}

static void place_the_rest(struct former *former)
{
	struct group_spec *software = NULL;

	vec_for_each(member, &former->unplaced) {
		bool joins = former->how->joins_software && is_plain_software(member->encoding);
		struct group_spec *spec =
			joins && software && software->members.len < MAX_GROUP_SIZE ?
				software :
				add_group(former->out);

		vec_push(&spec->members, *member);
		software = joins ? spec : software;
	}
}

void group_specs_form(group_specs *out, const counter_list *counters, const struct grouping *how)
{
	struct former former = { .out = out, .how = how };

	vec_for_each(counter, counters) {
		vec_for_each(encoding, &(*counter)->encodings)
			vec_push(&former.unplaced, (struct member){ *counter, encoding });
	}
	form_topdown_groups(&former);
	for (int explicit = true; explicit >= false; explicit --) {
		vec_for_each(hint, how->hints) {
			if ((how->kinds & BIT(hint->kind)) && hint->explicit == explicit)
				form_hinted_group(&former, hint);
		}
	}
	place_the_rest(&former);
	vec_free(&former.unplaced);
}

static bool any_lacks(const counter_list *counters, uint32_t domain)
{
	vec_for_each(counter, counters) {
		if ((*counter)->on_some_cores && !counter_encoding_on(*counter, domain))
			return true;
	}
	return false;
}

void group_specs_add_references(group_specs *out, const counter_list *counters,
				const struct counter *cycles)
{
	for (size_t i = 0; cycles && i < cycles->encodings.len; i++) {
		struct encoding reference = cycles->encodings.at[i];

		reference.attr.pinned = true;
		if (any_lacks(counters, reference.domain))
			group_specs_add_led_by(out, reference);
	}
}
