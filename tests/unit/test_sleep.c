/* What /proc says of sleeping threads and of locks. */
#include "tests/unit/unit.h"

#include "sources/sleep/wait_text.h"

#include <sys/syscall.h>

static struct sleep parsed(const char *line)
{
	struct sleep sleep = { 'S', .call = UNKNOWN_CALL };

	sleep_parse_call(&sleep, line);
	return sleep;
}

TEST(each_form_of_the_syscall_file)
{
	struct sleep sleep =
		parsed("7 0x5 0x1 0xffffffff 0x0 0x0 0x9 0x7ffd2f8dac80 0x7ff27ae2c2ad\n");

	assert_int_equal(sleep.call, 7);
	assert_int_equal(sleep.arguments[5], 9);
	assert_int_equal(sleep.sp, 0x7ffd2f8dac80);
	assert_int_equal(sleep.pc, 0x7ff27ae2c2ad);
	assert_int_equal(parsed("-1 0x7ffd2f8dac80 0x401000\n").call, NO_CALL);
	assert_int_equal(parsed("-1 0x7ffd2f8dac80 0x401000\n").pc, 0x401000);
	assert_int_equal(parsed("running\n").state, 'R');
	assert_int_equal(parsed("").call, UNKNOWN_CALL);
}

TEST(a_32_bit_programs_call_is_not_misnamed)
{
	assert_int_equal(parsed("3 0x0 0xffd0 0x1 0x0 0x0 0x0 0xffd2f8d0 0xf7f2c549\n").call,
			 UNKNOWN_CALL);
}

static struct wait classified(struct sleep sleep)
{
	return wait_classify(&sleep, &(struct buffer){ 0 }, -1, 1);
}

TEST(kinds_of_wait_that_need_no_file)
{
	assert_int_equal(classified((struct sleep){ 'D', .call = SYS_fsync }).kind, WAIT_DISK);
	assert_int_equal(classified((struct sleep){ 'D', .call = NO_CALL }).kind, WAIT_DISK);
	assert_int_equal(classified((struct sleep){ 'T', .call = SYS_read }).kind, WAIT_STOPPED);
	assert_int_equal(classified((struct sleep){ 'S', .call = SYS_pselect6 }).kind, WAIT_TIMER);
	assert_int_equal(classified((struct sleep){ 'S', .call = 100000 }).kind, WAIT_OTHER);
	assert_int_equal(classified((struct sleep){ 'S', .call = SYS_restart_syscall,
						    .function = "hrtimer_nanosleep" })
				 .kind,
			 WAIT_TIMER);
	assert_true(classified((struct sleep){ 'I', true, .call = UNKNOWN_CALL }).is_idle);
	assert_false(classified((struct sleep){ 'D', true, .call = UNKNOWN_CALL }).is_idle);
}

TEST(a_condition_that_serves_a_lock_is_a_lock)
{
	struct wait wait = classified((struct sleep){ 'S', .call = SYS_futex });

	assert_false(wait_refine(&wait, "pthread_cond_timedwait"));
	assert_true(wait.is_idle);
	assert_true(wait_refine(&wait, "ObjectMonitor::EnterI"));
	assert_int_equal(wait.kind, WAIT_LOCK);
	assert_false(wait.is_idle);
}

TEST(a_locks_holder)
{
	const char *locks = "1: POSIX  ADVISORY  WRITE 700 08:01:11 0 EOF\n"
			    "1: -> POSIX  ADVISORY  WRITE 900 08:01:11 0 EOF\n"
			    "2: FLOCK  ADVISORY  WRITE 812 08:01:22 0 EOF\n"
			    "2: -> FLOCK  ADVISORY  WRITE 900 08:01:22 0 EOF\n"
			    "2:  -> FLOCK  ADVISORY  WRITE 901 08:01:22 0 EOF\n"
			    "3: OFDLCK ADVISORY  WRITE -1 08:01:33 0 EOF\n"
			    "3: -> OFDLCK ADVISORY  WRITE -1 08:01:33 0 EOF\n";

	assert_int_equal(file_lock_holder(locks, 900, 11), 700);
	assert_int_equal(file_lock_holder(locks, 900, 22), 812);
	assert_int_equal(file_lock_holder(locks, 901, 0), 812);
	assert_int_equal(file_lock_holder(locks, 902, 33), 0);
	assert_int_equal(file_lock_holder(locks, 902, 22), 0);
	assert_int_equal(file_lock_holder("", 900, 22), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_of_the_syscall_file),
		cmocka_unit_test(a_32_bit_programs_call_is_not_misnamed),
		cmocka_unit_test(kinds_of_wait_that_need_no_file),
		cmocka_unit_test(a_condition_that_serves_a_lock_is_a_lock),
		cmocka_unit_test(a_locks_holder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
