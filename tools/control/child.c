#include "tools/control/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli.h"

enum {
    NOT_RUNNABLE = 126,
    NOT_FOUND = 127,
    KILLED_BY = 128
};

static const int relayed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2,
                              SIGALRM, SIGTERM, SIGURG,  SIGXCPU, SIGPWR,  SIGWINCH};

static pid_t fork_or_die(void)
{
    pid_t parent = getpid(), pid = fork();
    if (pid < 0)
        gt_die("cannot start a process: %s", strerror(errno));
    /* Whoever kills us outright meant the program. */
    if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL), getppid() != parent))
        _exit(KILLED_BY + SIGKILL);
    return pid;
}

/* A signal to the whole process group, such as Ctrl-C, reaches the program without our help, and
 * passing it on would deliver it twice. Nothing in a signal says how it was addressed, so an idle
 * process in the group bears witness: it answers whether it got that signal too. */
struct witness {
    pid_t pid;
    int socket;
};

static bool take_pending(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return sigtimedwait(&one, NULL, &(struct timespec){0}) == number;
}

[[noreturn]] static void bear_witness(int socket, char **command)
{
    /* Under our name, `pkill gtrace` would look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-witness");
    while (command[1])
        command++;
    char *arguments_end = *command + strlen(*command);
    memset(program_invocation_name, 0, (size_t)(arguments_end - program_invocation_name));
    for (int number; read(socket, &number, sizeof(number)) == sizeof(number);) {
        bool got = take_pending(number);
        send(socket, &got, sizeof(got), MSG_NOSIGNAL);
    }
    _exit(0);
}

static struct witness start_witness(char **command)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
        gt_die("cannot make a socket: %s", strerror(errno));
    pid_t pid = fork_or_die();
    close(sockets[pid ? 1 : 0]);
    if (!pid)
        bear_witness(sockets[1], command);
    return (struct witness){pid, sockets[0]};
}

static bool ask(struct witness witness, int number)
{
    bool got = false;
    return send(witness.socket, &number, sizeof(number), MSG_NOSIGNAL) == sizeof(number) &&
           read(witness.socket, &got, sizeof(got)) == sizeof(got) && got;
}

static bool witnessed(struct witness witness, int number)
{
    bool got = ask(witness, number);
    /* The witness may have taken a second one as the same, and would deny it later. */
    while (got && take_pending(number))
        ask(witness, number);
    return got;
}

/* Sets `error` to the errno of a failed exec, or to 0. */
static pid_t start_program(char **command, const sigset_t *mask, sighandler_t on_child, int *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC))
        gt_die("cannot make a pipe: %s", strerror(errno));
    pid_t pid = fork_or_die();
    if (!pid) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        *error = errno;
        bool told = write(report[1], error, sizeof(*error)) > 0;
        _exit(told && *error == ENOENT ? NOT_FOUND : NOT_RUNNABLE);
    }
    close(report[1]);
    if (read(report[0], error, sizeof(*error)) != sizeof(*error))
        *error = 0;
    close(report[0]);
    return pid;
}

bool gt_child_run(char **command, int *status)
{
    sigset_t awaited, original;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < GT_COUNT(relayed); i++)
        sigaddset(&awaited, relayed[i]);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, &original);

    int error;
    pid_t program = start_program(command, &original, on_child, &error);
    struct witness witness = start_witness(command);
    while (waitpid(program, status, WNOHANG) != program) {
        int number = sigwaitinfo(&awaited, NULL);
        if (number > 0 && number != SIGCHLD && !witnessed(witness, number))
            kill(program, number);
    }
    close(witness.socket);
    waitpid(witness.pid, NULL, 0);
    /* Nothing that we print from here on may change the exit status. */
    sigaddset(&awaited, SIGPIPE);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    if (error)
        gt_say("cannot run %s: %s", command[0], strerror(error));
    return !error;
}

void gt_exit_like(int status)
{
    if (!WIFSIGNALED(status))
        exit(WEXITSTATUS(status));
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, WTERMSIG(status));
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace the program's */
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    exit(KILLED_BY + WTERMSIG(status));
}
