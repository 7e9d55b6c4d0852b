/*
 * The engine works only on the rows that changed. Here most do not, and every table is compared
 * with sums that are worked out afresh from all of them.
 */
#include "tests/unit/unit.h"

#include "tests/unit/fake_source.h"

#define PROCESSES 24
#define THREADS 3
#define CPUS 4

static const char *const names[] = { "a", "b", "c", "d", "e" };

struct thread {
	bool lives, newborn;
	uint64_t work, growth;
	int cpu;
};

struct process {
	struct thread threads[THREADS]; /* it lives as long as the first does */
	size_t name;
	uint64_t size, previous_size;
};

struct machine {
	uint64_t seed;
	struct process processes[PROCESSES];
};

static bool one_in(struct machine *machine, uint64_t chances)
{
	return random_below(&machine->seed, chances) == 0;
}

static void change_thread(struct machine *machine, struct thread *thread, bool process_is_new)
{
	thread->growth = 0;
	thread->newborn = false;
	/* An id can end, or be used again, within one interval. */
	if (process_is_new || one_in(machine, 30))
		*thread = (struct thread){ .lives = !one_in(machine, 3), .newborn = true };
	if (one_in(machine, 12)) {
		thread->growth = 1 + random_below(&machine->seed, 100);
		thread->work += thread->growth;
		thread->cpu = (int)random_below(&machine->seed, CPUS);
	}
}

static void change(struct machine *machine)
{
	array_for_each(process, machine->processes) {
		struct thread *leader = process->threads;

		process->previous_size = process->size;
		change_thread(machine, leader, false);
		for (int i = 1; i < THREADS; i++) {
			change_thread(machine, &process->threads[i], leader->newborn);
			process->threads[i].lives &= leader->lives;
		}
		if (one_in(machine, 25))
			process->name = random_below(&machine->seed, ARRAY_SIZE(names));
		if (one_in(machine, 15))
			process->size = random_below(&machine->seed, 1000);
	}
}

static uint64_t tid_of(size_t process, size_t thread)
{
	return 10 * (process + 1) + thread;
}

static void sample(struct fake_source *fake, const struct machine *machine, double seconds)
{
	VEC(struct fake_row) rows = { 0 };

	for (int cpu = 0; cpu < CPUS; cpu++)
		vec_push(&rows, (struct fake_row){ ROWS_CPU, cpu });
	array_for_each(name, names)
		vec_push(&rows, (struct fake_row){ ROWS_CGROUP, id_of_text(*name), .comm = *name });
	for (size_t p = 0; p < PROCESSES; p++) {
		const struct process *process = &machine->processes[p];

		if (process->threads->lives)
			vec_push(&rows, (struct fake_row){ ROWS_PROCESS, tid_of(p, 0),
							   .newborn = process->threads->newborn,
							   .comm = names[process->name],
							   .size = RAW(process->size) });
		array_for_each(thread, process->threads) {
			if (thread->lives)
				vec_push(&rows, (struct fake_row){
							ROWS_THREAD,
							tid_of(p, thread - process->threads),
							tid_of(p, 0),
							thread->newborn,
							.work = RAW(thread->work),
							.last_cpu = thread->cpu,
						});
		}
	}
	fake_sample(fake, seconds, rows.at, rows.len);
	vec_free(&rows);
}

/* The id of the row that a thread counts towards. */
static uint64_t row_of(enum row_kind kind, const struct machine *machine, size_t p, size_t t)
{
	if (kind == ROWS_CPU)
		return machine->processes[p].threads[t].cpu;
	if (row_kind_is(kind, KIND_GROUP))
		return id_of_text(names[machine->processes[p].name]);
	return kind == ROWS_SYSTEM ? 0 : tid_of(p, kind == ROWS_THREAD ? t : 0);
}

/* Returns how many threads the row has. */
static size_t check_row(const struct fake_source *fake, const struct machine *machine,
			size_t position, double seconds)
{
	const struct table *table = fake->view->main;
	uint64_t growth = 0, size = 0;
	size_t threads = 0;

	for (size_t p = 0; p < PROCESSES; p++) {
		for (size_t t = 0; t < THREADS; t++) {
			const struct thread *thread = &machine->processes[p].threads[t];

			if (!thread->lives ||
			    row_of(table->kind, machine, p, t) != table_row(table, position)->id)
				continue;
			threads++;
			growth += thread->growth;
			size += t == 0 || table->kind == ROWS_THREAD ? machine->processes[p].size :
								       0;
		}
	}
	/* Only a row that its source lists can be without parts. */
	assert_true(threads || table->kind == ROWS_CPU || table->kind == ROWS_CGROUP ||
		    table->kind == ROWS_SYSTEM);
	if (!threads) {
		assert_false(value_is_true(fake_cell(fake, position, "speed")));
		return 0;
	}
	assert_known(fake_cell(fake, position, "speed"), (double)growth / seconds);
	if (table->kind != ROWS_CPU)
		assert_known(fake_cell(fake, position, "size"), size);
	return threads;
}

static void check(const struct fake_source *fake, const struct machine *machine, double seconds)
{
	const struct table *table = fake->view->main;
	const char *key = table->columns.at[table->sort_column].name;
	size_t unseen = 0;

	array_for_each(process, machine->processes) {
		array_for_each(thread, process->threads)
			unseen += thread->lives;
	}
	for (size_t position = 0; position < table->order.len; position++) {
		struct value value = fake_cell(fake, position, key);

		unseen -= check_row(fake, machine, position, seconds);
		if (position && value.state == KNOWN)
			assert_true(fake_cell(fake, position - 1, key).number >= value.number);
	}
	assert_int_equal(unseen, 0);
}

static void follow(enum row_kind kind, const char *order, uint64_t seed)
{
	struct fake_source *fake = fake_new("[metric speed]\nexpr = rate(thread_work)");
	struct machine machine = { seed };

	assert_true(fake_show(fake, kind, kind == ROWS_CPU ? "speed" : "speed, size"));
	assert_true(table_sort_by(fake->view->main, kind == ROWS_CPU ? "speed" : order));
	sample(fake, &machine, 0);
	for (int step = 0; step < 300; step++) {
		double seconds = 1 + (double)random_below(&machine.seed, 3);

		change(&machine);
		sample(fake, &machine, seconds);
		check(fake, &machine, seconds);

		fake->view->main->shown_from = random_below(&machine.seed, PROCESSES);
		fake->view->main->shown_to = fake->view->main->shown_from + 2;
		engine_refresh(&fake->engine, REFRESH_VISIBLE);
		check(fake, &machine, seconds);
	}
	fake_free(fake);
}

TEST(every_table_is_as_if_all_rows_had_changed)
{
	static const enum row_kind kinds[] = { ROWS_THREAD, ROWS_PROCESS, ROWS_CPU,
					       ROWS_COMM,   ROWS_CGROUP,  ROWS_SYSTEM };

	array_for_each(kind, kinds) {
		for (uint64_t seed = 0; seed < 4; seed++)
			follow(*kind, seed % 2 ? "size" : "speed", seed);
	}
}

static void check_growth(const struct fake_source *fake, const struct machine *machine)
{
	for (size_t position = 0; position < fake->view->main->order.len; position++) {
		uint64_t tid = table_row(fake->view->main, position)->id;
		const struct process *process = &machine->processes[tid / 10 - 1];

		if (!process->threads[tid % 10].newborn)
			assert_known(fake_cell(fake, position, "grown"),
				     (double)process->size - (double)process->previous_size);
	}
}

/* Scrolling makes the frame again within an interval. */
TEST(a_change_is_of_one_interval_though_idle_rows_are_not_remembered_again)
{
	struct fake_source *fake = fake_new("[metric grown]\nexpr = change(size)");
	struct machine machine = { 1 };

	assert_true(fake_show(fake, ROWS_THREAD, "grown"));
	sample(fake, &machine, 0);
	for (int step = 0; step < 300; step++) {
		change(&machine);
		sample(fake, &machine, 1);
		if (step % 2)
			engine_refresh(&fake->engine, REFRESH_VISIBLE);
		check_growth(fake, &machine);
	}
	fake_free(fake);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_table_is_as_if_all_rows_had_changed),
		cmocka_unit_test(
			a_change_is_of_one_interval_though_idle_rows_are_not_remembered_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
