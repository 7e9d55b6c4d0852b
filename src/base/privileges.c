#include "base/privileges.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/capability.h>

#define AUTO_CAPS __attribute__((cleanup(free_caps)))

#define CAP(name) (UINT64_C(1) << CAP_##name)

/* CAP_SYS_ADMIN does the work of CAP_PERFMON and CAP_BPF, and is kept only where it must be. */
static const capability_set capabilities[] = {
	[PRIVILEGE_COUNT] = CAP(PERFMON) | CAP(SYS_ADMIN),
	[PRIVILEGE_HOOK] = CAP(BPF) | CAP(PERFMON) | CAP(SYS_ADMIN),
	[PRIVILEGE_INSPECT] = CAP(SYS_PTRACE) | CAP(DAC_READ_SEARCH),
	[PRIVILEGE_KERNEL_SYMBOLS] = CAP(SYSLOG),
	[PRIVILEGE_READ] = CAP(SYS_PTRACE) | CAP(DAC_READ_SEARCH),
	[PRIVILEGE_KERNEL_LOG] = CAP(SYSLOG),
	[PRIVILEGE_WRITE] = CAP(DAC_OVERRIDE),
	[PRIVILEGE_CHOWN] = CAP(CHOWN),
	[PRIVILEGE_CONTROL] = CAP(KILL) | CAP(SYS_NICE),
};

static void free_caps(cap_t *caps)
{
	cap_free(*caps);
}

/* Returns those of `wanted` that are in the permitted or effective set. */
static capability_set among(cap_t caps, cap_flag_t set, capability_set wanted)
{
	capability_set found = 0;

	for (; wanted; wanted &= wanted - 1) {
		cap_flag_value_t flag;

		if (cap_get_flag(caps, __builtin_ctzll(wanted), set, &flag) == 0 && flag == CAP_SET)
			found |= wanted & -wanted;
	}
	return found;
}

static void put(cap_t caps, cap_flag_t set, capability_set wanted, cap_flag_value_t value)
{
	for (; wanted; wanted &= wanted - 1)
		cap_set_flag(caps, set, 1, &(cap_value_t){ __builtin_ctzll(wanted) }, value);
}

static bool install(cap_t caps, struct error *error)
{
	return cap_set_proc(caps) == 0 ||
	       fail(error, "cannot give up capabilities: %s", strerror(errno));
}

bool privileges_are_from_file(void)
{
	return getauxval(AT_SECURE);
}

static bool may_use(enum privilege privilege)
{
	return privilege != PRIVILEGE_NONE &&
	       (privilege < PRIVILEGE_READ || !privileges_are_from_file());
}

bool privileges_drop_all(struct error *error)
{
	AUTO_CAPS cap_t none = allocated(cap_init());

	return install(none, error);
}

bool privileges_trim(bool counting_needs_admin, unsigned int also, struct error *error)
{
	AUTO_CAPS cap_t held = allocated(cap_get_proc());
	AUTO_CAPS cap_t kept = allocated(cap_init());
	capability_set specific = CAP(PERFMON) | (also & BIT(PRIVILEGE_HOOK) ? CAP(BPF) : 0);
	/* Linux before 5.8, and some containers, have only CAP_SYS_ADMIN for these. */
	bool use_admin = among(held, CAP_PERMITTED, CAP(SYS_ADMIN)) &&
			 (counting_needs_admin || among(held, CAP_PERMITTED, specific) != specific);
	capability_set useful = capabilities[PRIVILEGE_COUNT] | capabilities[PRIVILEGE_INSPECT];

	for (enum privilege privilege = 0; privilege < ARRAY_SIZE(capabilities); privilege++)
		useful |=
			(also & BIT(privilege)) && may_use(privilege) ? capabilities[privilege] : 0;
	useful &= use_admin ? ~(CAP(PERFMON) | CAP(BPF)) : ~CAP(SYS_ADMIN);
	put(kept, CAP_PERMITTED, among(held, CAP_PERMITTED, useful), CAP_SET);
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
	capability_set held = among(caps, CAP_PERMITTED, capabilities[privilege]);
	/* CAP_DAC_READ_SEARCH only helps with some of the files. */
	capability_set needed = capabilities[privilege] & ~(CAP(SYS_ADMIN) | CAP(DAC_READ_SEARCH));

	return (held & CAP(SYS_ADMIN)) || (held & needed) == needed;
}

capability_set privilege_raise(enum privilege privilege)
{
	AUTO_CAPS cap_t caps = NULL;
	capability_set missing;

	if (!may_use(privilege))
		return 0;
	caps = allocated(cap_get_proc());
	missing = among(caps, CAP_PERMITTED, capabilities[privilege]) &
		  ~among(caps, CAP_EFFECTIVE, capabilities[privilege]);
	put(caps, CAP_EFFECTIVE, missing, CAP_SET);
	return missing && cap_set_proc(caps) == 0 ? missing : 0;
}

void privilege_lower(capability_set raised)
{
	int saved = errno;

	if (raised) {
		AUTO_CAPS cap_t caps = allocated(cap_get_proc());

		put(caps, CAP_EFFECTIVE, raised, CAP_CLEAR);
		cap_set_proc(caps);
	}
	errno = saved;
}
