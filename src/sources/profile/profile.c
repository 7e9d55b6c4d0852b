#include "sources/profile/profile.h"

void profile_free(struct profile *profile)
{
	vec_for_each(path, &profile->paths) {
		free(path->comm);
		vec_free(&path->frames);
	}
	vec_free(&profile->paths);
	idmap_free(&profile->path_by_id);
	unwinder_free(&profile->unwinder);
}

uint32_t profile_shared_path(struct profile *profile, const char *name)
{
	unwinder_begin(&profile->unwinder);
	unwinder_add_name(&profile->unwinder, name);
	return profile_add_path(profile, NULL);
}

uint32_t profile_add_path(struct profile *profile, const char *comm)
{
	const frame_list *frames = &profile->unwinder.frames;
	uint64_t id = id_of_text(comm ?: "");
	uint32_t index;

	vec_for_each(frame, frames)
		id = id_combine(id, (*frame)->id);
	index = idmap_get(&profile->path_by_id, id);
	if (index != NO_INDEX)
		return index;
	if (comm && profile->paths.len >= MAX_PATHS)
		return profile_shared_path(profile, "[other paths]");
	idmap_put(&profile->path_by_id, id, profile->paths.len);
	vec_push(&profile->paths, (struct path){ id, xstrdup(comm) });
	for (size_t i = frames->len; i-- > 0;)
		vec_push(&vec_last(&profile->paths)->frames, frames->at[i]);
	return profile->paths.len - 1;
}

const struct path *profile_find_path(const struct profile *profile, uint64_t id)
{
	uint32_t index = idmap_get(&profile->path_by_id, id);

	return index == NO_INDEX ? NULL : &profile->paths.at[index];
}

void profile_charge(struct profile *profile, uint32_t index, uint64_t events, int64_t weight,
		    bool is_estimate)
{
	struct path *path = &profile->paths.at[index];

	*(weight < 0 ? &path->taken : &path->added) += events * (uint64_t)llabs(weight);
	path->samples++;
	path->has_estimate |= is_estimate;
	path->has_new_estimate |= is_estimate;
}

void profile_end_interval(struct profile *profile)
{
	vec_for_each(path, &profile->paths)
		path->has_new_estimate = false;
}
