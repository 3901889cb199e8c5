#include "decode/analysis/naming.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#define DIGITS "0123456789"
#define OPERATOR "operator:" /* the domain of imported PyTorch operators */
#define AUTOGRAD "autograd::engine::evaluate_function"

/* Where a word in lower case is found in any case. Unlike strcasestr, it needs no set-up. */
static const char *find_word(const char *text, const char *word)
{
    const char initials[] = {word[0], (char)toupper(word[0]), '\0'};
    for (const char *at = text; (at = strpbrk(at, initials)); at++)
        if ((at[1] | 0x20) == word[1] && !strncasecmp(at, word, strlen(word)))
            return at;
    return NULL;
}

static bool communicates(const struct gt_query *query, const char *given, const char *full)
{
    static const char *const usual[] = {"nccl",       "rccl",       "cross_device_reduce",
                                        "all_reduce", "all_gather", "reduce_scatter"};
    if (gt_has_patterns(&query->communication))
        return gt_matches_patterns(&query->communication, given) ||
               gt_matches_patterns(&query->communication, full);
    for (size_t i = 0; i < GT_COUNT(usual); i++)
        if (find_word(full, usual[i]))
            return true;
    return false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

uint32_t gt_kernel_flags(const struct gt_query *query, const char *given, const char *full)
{
    if (starts_with(full, "__amd_rocclr_copyBuffer") || starts_with(full, "MEMORY_COPY_"))
        return GT_MOVES_DATA;
    return communicates(query, given, full) ? GT_COMMUNICATES : 0;
}

uint32_t gt_call_flags(const char *name)
{
    /* The first part that the name contains decides. */
    static const struct {
        const char *part;
        uint32_t flags, unless_async;
    } meanings[] = {
        {"GraphLaunch", GT_LAUNCHES_GRAPH},
        {"BeginCapture", GT_BEGINS_CAPTURE},
        {"EndCapture", GT_ENDS_CAPTURE},
        {"Graph"},
        {"HostFunc"},
        {"Launch", GT_LAUNCHES_KERNEL},
        {"MemcpyDtoD", GT_LAUNCHES_COPY},
        {"Memcpy", GT_LAUNCHES_COPY, GT_BLOCKS},
        {"Memset", GT_LAUNCHES_COPY},
        {"DeviceSynchronize", GT_SYNCS | GT_SYNCS_DEVICE},
        {"CtxSynchronize", GT_SYNCS | GT_SYNCS_DEVICE},
        {"Synchronize", GT_SYNCS},
        {"Malloc", 0, GT_ALLOCATES},
        {"MemAlloc", 0, GT_ALLOCATES},
        {"HostAlloc", 0, GT_ALLOCATES},
        {"Free", 0, GT_FREES},
    };
    for (size_t i = 0; i < GT_COUNT(meanings); i++)
        if (strstr(name, meanings[i].part))
            return meanings[i].flags | (strstr(name, "Async") ? 0 : meanings[i].unless_async);
    return 0;
}

static bool suggests_step(const char *name)
{
    static const char *const words[] = {"ProfilerStep", "step",  "iteration",    "iter",
                                        "train_step",   "batch", "training_step"};
    /* In Kineto's traces of 2021, the profiler's own step is an operator. */
    if (starts_with(name, OPERATOR "ProfilerStep"))
        name += strlen(OPERATOR);
    for (size_t i = 0; i < GT_COUNT(words); i++) {
        size_t length = strlen(words[i]);
        if ((name[0] | 0x20) == (words[i][0] | 0x20) && !strncasecmp(name, words[i], length) &&
            !name[length + strspn(name + length, DIGITS " _#:=-/")])
            return true;
    }
    return false;
}

/* The word alone: operators such as `AddBackward0` and `aten::relu_backward` are not the pass. */
static bool suggests_backward_pass(const char *name)
{
    static const char *const words[] = {"backward", "bwd"};
    for (size_t i = 0; i < GT_COUNT(words); i++) {
        const char *at = find_word(name, words[i]);
        if (at && (at == name || !isalpha((unsigned char)at[-1])))
            return !strstr(name, "::");
    }
    return false;
}

uint32_t gt_range_flags(const struct gt_query *query, const char *name)
{
    bool is_step = gt_has_patterns(&query->steps) ? gt_matches_patterns(&query->steps, name)
                                                  : suggests_step(name);
    return (is_step ? GT_STEP_RANGE : 0) |
           (is_step || suggests_backward_pass(name) ? GT_SHARED_RANGE : 0) |
           (strstr(name, AUTOGRAD) ? GT_AUTOGRAD_RANGE : 0) |
           (gt_matches_patterns(&query->ranges, name) ? GT_CHOSEN_RANGE : 0);
}

static bool is_identifier(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static void put_trimmed_name(struct gt_bytes *out, const char *full, bool with_arguments)
{
    static const char anonymous[] = "(anonymous namespace)::";
    size_t began = out->size, word = began;
    bool is_function = strchr(full, '(');
    int depth = 0;
    for (const char *at = full; *at && (depth || *at != '(' || starts_with(at, anonymous)); at++) {
        bool shown = with_arguments || (!depth && *at != '<');
        if (starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (starts_with(at, "::")) {
            at++;
            if (!depth)
                out->size = word = began;
            else if (shown)
                out->size = word;
        } else if (!depth && *at == ' ' && is_function &&
                   (at[1] != '(' || starts_with(at + 1, anonymous))) {
            out->size = word = began; /* that was the return type */
        } else {
            depth += (*at == '<') - (*at == '>' && depth);
            if (shown)
                gt_bytes_put_byte(out, (uint8_t)*at);
            if (shown && !is_identifier(*at))
                word = out->size;
        }
    }
    if (out->size == began)
        gt_bytes_put_text(out, full);
}

void gt_put_short_name(struct gt_bytes *out, const char *full)
{
    put_trimmed_name(out, full, false);
}

void gt_put_compact_name(struct gt_bytes *out, const char *full)
{
    put_trimmed_name(out, full, true);
}

void gt_put_compact_label(struct gt_bytes *out, const char *name)
{
    char from, to;
    int end = 0;
    size_t at = starts_with(name, OPERATOR) ? strlen(OPERATOR) : 0;
    if (sscanf(name, "memcpy %c%*[a-z]-to-%c%*[a-z]%n", &from, &to, &end) == 2 && !name[end])
        gt_bytes_printf(out, "memcpy %cto%c", from, to);
    else if (starts_with(name + at, AUTOGRAD))
        gt_bytes_printf(out, "autograd%s", name + at + strlen(AUTOGRAD));
    else
        gt_bytes_put_text(out, name + at);
}

/* The length of the counter that starts at `at`, or 0. */
static size_t counter_length(const char *at)
{
    static const char *const prefixes[] = {
        "#", " #", ", seq = ", ", op_id = ", " seq = ", " op_id = "};
    for (size_t i = 0; i < GT_COUNT(prefixes); i++) {
        size_t length = 0;
        while (prefixes[i][length] && prefixes[i][length] == at[length])
            length++;
        if (!prefixes[i][length] && isdigit((unsigned char)at[length]))
            return length + strspn(at + length, DIGITS);
    }
    return 0;
}

void gt_put_without_counters(struct gt_bytes *out, const char *name)
{
    if (suggests_step(name)) {
        size_t length = strlen(name);
        while (!isalpha((unsigned char)name[length - 1]))
            length--;
        gt_bytes_put(out, name, length);
        return;
    }
    for (const char *at = name; *at;) {
        size_t counter = counter_length(at);
        size_t kept = counter ? 0 : 1 + strcspn(at + 1, "#, ");
        gt_bytes_put(out, at, kept);
        at += counter + kept;
    }
}

void gt_mask_numbers(struct gt_bytes *name)
{
    size_t kept = 0;
    for (size_t at = 0; at < name->size;) {
        size_t first = at;
        bool has_digit = false;
        for (; at < name->size && isalnum(name->data[at]); at++)
            has_digit |= isdigit(name->data[at]) != 0;
        at += at == first;
        if (has_digit) {
            name->data[kept++] = '*';
        } else {
            memmove(name->data + kept, name->data + first, at - first);
            kept += at - first;
        }
    }
    name->size = kept;
}

static const char *place(char letter)
{
    static const char *const places[] = {"Host", "Device", "Array", "Peer"};
    for (size_t i = 0; i < GT_COUNT(places); i++)
        if (tolower(places[i][0]) == letter)
            return places[i];
    return "Unknown";
}

void gt_put_copy_direction(struct gt_bytes *out, const char *copy_kind)
{
    if (strlen(copy_kind) == 4 && starts_with(copy_kind + 1, "to"))
        gt_bytes_printf(out, "%s-to-%s", place(copy_kind[0]), place(copy_kind[3]));
    else
        gt_bytes_put_text(out, "Unknown");
}
