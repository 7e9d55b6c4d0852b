// Leaks through each form of new, and frees through each form of delete.
#include <memory>
#include <new>
#include <string>
#include <unistd.h>
#include <vector>

#define NAMED __attribute__((noinline))

struct alignas(256) Aligned {
	char bytes[512];
};

static void use(void *pointer)
{
	__asm__ volatile("" : : "r"(pointer) : "memory");
}

namespace cache
{
NAMED void by_new()
{
	use(new long);
	use(new char[1000]);
	use(new (std::nothrow) char[2000]);
	use(new Aligned);
}

NAMED void by_nothing()
{
	std::vector<std::string> texts(100, std::string(100, 'x'));
	std::unique_ptr<char[]> array(new char[300]);
	auto aligned = std::make_unique<Aligned>();

	use(texts.data());
	use(array.get());
	use(aligned.get());
}
}

int main()
{
	char byte;

	if (write(STDOUT_FILENO, "ready\n", 6) < 0 || read(STDIN_FILENO, &byte, 1) != 1)
		return 1;
	cache::by_new();
	cache::by_nothing();
	_exit(write(STDOUT_FILENO, "done 0\n", 7) < 0 || read(STDIN_FILENO, &byte, 1) < 0);
}
