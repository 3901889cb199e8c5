// Compiled by the tests of symbols, in several ways: inlining, templates, lambdas, local functions,
// a cold part, and a function that the linker may drop.
#include <cstdio>
#include <cstdlib>

namespace net
{

volatile int sink;

[[gnu::always_inline]] inline void store(int value)
{
    sink = value;
}

template <int SCALE> [[gnu::always_inline]] inline void scaled(int value)
{
    for (int i = 0; i < value; i++)
        store(i * SCALE);
}

struct Layer {
    [[gnu::noinline]] int forward(int size);
};

int Layer::forward(int size)
{
    scaled<3>(size);
    if (size == 99) [[unlikely]]
        std::abort();
    scaled<5>(sink);
    return sink;
}

[[gnu::noinline]] static void local(int size)
{
    auto twice = [size](int value) __attribute__((noinline)) { scaled<2>(value + size); };
    twice(sink);
    std::printf("%d\n", sink);
}

void unused(int size)
{
    scaled<7>(size);
}

} // namespace net

int main(int count, char **)
{
    net::local(net::Layer().forward(count));
    return net::sink;
}
