#include "base/label.h"

#include "base/alloc.h"

#include <stdatomic.h>

struct label {
	atomic_uint references;
	char text[];
};

static struct label *label_of(const char *text)
{
	return (struct label *)(text - offsetof(struct label, text));
}

void label_share(const char **slot, const char *label)
{
	if (*slot == label)
		return;
	if (label)
		label_of(label)->references++;
	if (*slot && --label_of(*slot)->references == 0)
		free(label_of(*slot));
	*slot = label;
}

void label_set(const char **slot, const char *text)
{
	struct label *label;
	size_t size;

	if (!text) {
		label_share(slot, NULL);
		return;
	}
	if (*slot && strcmp(*slot, text) == 0)
		return;
	size = strlen(text) + 1;
	label = xcalloc(1, sizeof(*label) + size);
	label_share(slot, memcpy(label->text, text, size));
}

const char *label_replace_text(const char *old, const char *text)
{
	label_set(&old, text);
	return old;
}

const char *label_replace(const char *old, const char *label)
{
	label_share(&old, label);
	return old;
}
