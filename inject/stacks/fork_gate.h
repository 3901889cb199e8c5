/* Keeps forks out while a thread of ours may hold the dynamic linker's lock, as dl_iterate_phdr
 * does. The child would inherit it held, and hang in its next dlopen. */
#pragma once

/* Any number of threads may be inside, but none twice. */
void gt_fork_gate_enter(void);
void gt_fork_gate_leave(void);
