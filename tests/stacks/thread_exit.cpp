// A C++ plugin for a C program. Its thread leaves through a destructor, which crashes if libunwind
// has taken the C++ runtime's _Unwind functions over.
#include <pthread.h>

#include <cstdlib>

namespace
{
bool destroyed;

struct Guard {
    ~Guard()
    {
        destroyed = true;
    }
};

void *leave(void *)
{
    const Guard guard;
    pthread_exit(nullptr);
}
} // namespace

extern "C" void call_through(void (*function)())
{
    pthread_t thread;
    pthread_create(&thread, nullptr, leave, nullptr);
    pthread_join(thread, nullptr);
    if (!destroyed)
        std::abort();
    function();
}
