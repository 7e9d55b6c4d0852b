#include "privileges.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/capability.h>

#define AUTO_CAPS __attribute__((cleanup(free_caps)))

static const cap_value_t capabilities[][2] = {
	[PRIVILEGE_COUNT] = { CAP_PERFMON, CAP_SYS_ADMIN },
	[PRIVILEGE_INSPECT] = { CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH },
	[PRIVILEGE_WRITE] = { CAP_DAC_OVERRIDE, CAP_DAC_OVERRIDE },
	[PRIVILEGE_CONTROL] = { CAP_KILL, CAP_SYS_NICE },
};

static void free_caps(cap_t *caps)
{
	cap_free(*caps);
}

static bool has(cap_t caps, cap_flag_t set, cap_value_t capability)
{
	cap_flag_value_t flag;

	return cap_get_flag(caps, capability, set, &flag) == 0 && flag == CAP_SET;
}

static bool install(cap_t caps, struct error *error)
{
	return cap_set_proc(caps) == 0 ||
	       fail(error, "cannot give up capabilities: %s", strerror(errno));
}

bool privileges_are_borrowed(void)
{
	return getauxval(AT_SECURE);
}

static bool may_use(enum privilege privilege)
{
	return privilege != PRIVILEGE_NONE &&
	       (privilege < PRIVILEGE_WRITE || !privileges_are_borrowed());
}

bool privileges_drop_all(struct error *error)
{
	AUTO_CAPS cap_t none = allocated(cap_init());

	return install(none, error);
}

bool privileges_trim(bool counting_needs_admin, enum privilege also, struct error *error)
{
	AUTO_CAPS cap_t held = allocated(cap_get_proc());
	AUTO_CAPS cap_t kept = allocated(cap_init());
	/* Before Linux 5.8 there is no CAP_PERFMON, and only CAP_SYS_ADMIN opens counters. */
	bool use_admin = has(held, CAP_PERMITTED, CAP_SYS_ADMIN) &&
			 (counting_needs_admin || !has(held, CAP_PERMITTED, CAP_PERFMON));
	const cap_value_t useful[] = { use_admin ? CAP_SYS_ADMIN : CAP_PERFMON, CAP_SYS_PTRACE,
				       CAP_DAC_READ_SEARCH };

	array_for_each(capability, useful) {
		if (has(held, CAP_PERMITTED, *capability))
			cap_set_flag(kept, CAP_PERMITTED, 1, capability, CAP_SET);
	}
	array_for_each(capability, capabilities[also]) {
		if (may_use(also) && has(held, CAP_PERMITTED, *capability))
			cap_set_flag(kept, CAP_PERMITTED, 1, capability, CAP_SET);
	}
	return install(kept, error);
}

void privileges_lower(void)
{
	AUTO_CAPS cap_t caps = allocated(cap_get_proc());

	cap_clear_flag(caps, CAP_EFFECTIVE);
	cap_set_proc(caps);
}

bool privilege_is_held(enum privilege privilege)
{
	AUTO_CAPS cap_t caps = allocated(cap_get_proc());

	return has(caps, CAP_PERMITTED, capabilities[privilege][0]) ||
	       (privilege == PRIVILEGE_COUNT && has(caps, CAP_PERMITTED, CAP_SYS_ADMIN));
}

bool privilege_raise(enum privilege privilege)
{
	AUTO_CAPS cap_t caps = NULL;
	bool changed = false;

	if (!may_use(privilege))
		return false;
	caps = allocated(cap_get_proc());
	array_for_each(capability, capabilities[privilege]) {
		if (has(caps, CAP_PERMITTED, *capability) &&
		    !has(caps, CAP_EFFECTIVE, *capability)) {
			cap_set_flag(caps, CAP_EFFECTIVE, 1, capability, CAP_SET);
			changed = true;
		}
	}
	return changed && cap_set_proc(caps) == 0;
}

void privilege_lower(bool raised)
{
	int saved = errno;

	if (raised)
		privileges_lower();
	errno = saved;
}
