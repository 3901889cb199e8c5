/* libc ends a process, by exit(0), when its last thread ends. Our threads never end, so they would
 * keep alive a program whose main thread leaves by pthread_exit. */
#pragma once

/* Starts a thread that makes that call for libc, once only our threads are left. */
void gt_watch_for_last_thread(void);
