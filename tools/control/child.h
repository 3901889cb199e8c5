/* Runs a program so that our parent can hardly tell that we are in between. */
#pragma once

/* Runs it to its end, passing on the signals that are sent to us alone, and gives its wait
 * status. If it cannot be started, says why, gives a shell's status for that and returns false.
 * `command` is the tail of main's argv. */
bool gt_child_run(char **command, int *status);
/* Ends this process as a child with that wait status ended. */
[[noreturn]] void gt_exit_like(int status);
