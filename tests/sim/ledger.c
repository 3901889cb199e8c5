/* Writes what the simulator did, as JSON, to the file that SIM_LEDGER names. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "state.h"

struct sim_ledger sim_ledger;

/* getrusage would also count the process that this one was before its exec. */
static uint64_t peak_resident_bytes(void)
{
    char line[256];
    uint64_t kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof(line), status))
        if (!strncmp(line, "VmHWM:", 6))
            kibibytes = strtoull(line + 6, NULL, 10);
    if (status)
        fclose(status);
    return kibibytes * 1024;
}

[[gnu::destructor]] static void write_ledger(void)
{
    const char *path = getenv("SIM_LEDGER");
    FILE *file = path && sim_tracer() ? fopen(path, "we") : NULL;
    if (!file)
        return;
    const struct {
        const char *key;
        uint64_t value;
    } numbers[] = {
        {"emitted", sim_ledger.emitted},
        {"dropped", sim_ledger.dropped},
        {"unfinished", sim_ledger.unfinished},
        {"requests", sim_ledger.requests},
        {"completions", sim_ledger.completions},
        {"most_held", sim_ledger.most_held},
        {"flushes", sim_ledger.flushes},
        {"forced_flushes", sim_ledger.forced_flushes},
        {"raw_bytes", sim_ledger.raw_bytes},
        {"peak_resident_bytes", peak_resident_bytes()},
        /* The rest of the process's CPU time is the client's. */
        {"simulator_cpu_ns", sim_ledger.own_cpu_ns + sim_worker_cpu_ns() -
                                 sim_ledger.callback_cpu_ns - sim_injection_cpu_ns()},
    };
    fputs("{", file);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        fprintf(file, "\"%s\": %" PRIu64 ", ", numbers[i].key, numbers[i].value);
    fputs("\"delivered\": {", file);
    const char *separator = "";
    for (int kind = 0; kind < SIM_KINDS; kind++) {
        if (sim_ledger.delivered[kind]) {
            fprintf(file, "%s\"%s\": %" PRIu64, separator, sim_kinds[kind].name,
                    (uint64_t)sim_ledger.delivered[kind]);
            separator = ", ";
        }
    }
    fputs("}}\n", file);
    fclose(file);
}
