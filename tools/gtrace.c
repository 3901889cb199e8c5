#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/inject_library.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"record", gt_command_record, "Run a program and record its GPU activity"},
    {"start", gt_command_start, "Start recording in a running program"},
    {"stop", gt_command_stop, "Stop recording in a running program"},
    {"report", gt_command_report, "Say where the time went"},
    {"diff", gt_command_diff, "Compare runs, and fail if the program got slower"},
    {"baseline", gt_command_baseline, "Sum up runs in a small file for diff"},
    {"export", gt_command_export, "Write a trace for a viewer or a database"},
    {"import", gt_command_import, "Turn another profiler's file into a trace"},
    {"symbolize", gt_command_symbolize, "Store the names of its stacks' frames in a trace"},
    {"info", gt_command_info, "Say what a trace holds, and whether it is complete"},
    {"doctor", gt_command_doctor, "Say what can be captured here, and how to mend the rest"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: gtrace COMMAND [OPTION...]\n"
          "The GPU profiler that you can leave on.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < GT_COUNT(commands); i++)
        fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "      --library-path  Print where libgtinject.so is\n"
          "  -?, --help          Give this help list\n"
          "  -V, --version       Print program version\n"
          "\n"
          "`gtrace COMMAND --help` gives a command's options.\n"
          "`gtdecode TRACE` prints records.\n"
          "\n"
          "Examples:\n"
          "  gtrace record -- python train.py\n"
          "  gtrace report trace.gtrace\n"
          "  CUDA_INJECTION64_PATH=$(gtrace --library-path) ./app\n",
          out);
}

static int print_line(const char *text)
{
    struct gt_bytes line = {};
    gt_bytes_printf(&line, "%s\n", text);
    gt_print_and_free(&line);
    return GT_EXIT_OK;
}

static bool is_any(const char *word, const char *a, const char *b)
{
    return !strcmp(word, a) || !strcmp(word, b);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return GT_EXIT_BAD_INPUT;
    }
    if (argc == 3 && !strcmp(argv[1], "help") && argv[2][0] != '-') {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (is_any(argv[1], "--help", "-h") || is_any(argv[1], "help", "-?")) {
        print_usage(stdout);
        return GT_EXIT_OK;
    }
    if (is_any(argv[1], "--version", "-V"))
        return print_line("gtrace " GT_VERSION);
    if (!strcmp(argv[1], "--library-path")) {
        char path[PATH_MAX];
        gt_find_inject_library(path);
        return print_line(path);
    }
    for (size_t i = 0; i < GT_COUNT(commands); i++) {
        if (!strcmp(argv[1], commands[i].name)) {
            static char name[32];
            snprintf(name, sizeof(name), "gtrace %s", commands[i].name);
            argv[1] = name;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    gt_die("'%s' is not a command; see gtrace --help", argv[1]);
}
