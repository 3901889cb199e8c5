/* Has one thread launch while another waits for that, with the GIL. */
#include <stdatomic.h>
#include <unistd.h>

#include "tests/sim/sim.h"

void launch_on_cue(void *kernel);
void await_launcher(void);
void cue_and_await_launch(void);

static _Atomic enum {
    STARTING,
    READY,
    CUED,
    LAUNCHED
} stage;

static void await(unsigned wanted)
{
    while (stage != wanted)
        usleep(1000);
}

void launch_on_cue(void *kernel)
{
    stage = READY;
    await(CUED);
    sim_runtime_launch(kernel);
    stage = LAUNCHED;
}

void await_launcher(void)
{
    await(READY);
}

void cue_and_await_launch(void)
{
    stage = CUED;
    await(LAUNCHED);
}
