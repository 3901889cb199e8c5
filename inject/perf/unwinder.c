#include "inject/perf/unwinder.h"

#include <asm/perf_regs.h>
#include <stdlib.h>

#include "inject/perf/event.h"
#include "inject/perf/trampolines.h"
#include "inject/stacks/modules.h"
#include "writer/base/process.h"

constexpr unsigned SITE_BITS = 13;

/* What is known of one instruction. */
struct site {
    uint64_t ip, generation;
    uint64_t address; /* in its module */
    uint32_t module_id;
    uint32_t trampoline; /* or GT_NO_ID */
    bool exists;
    struct gt_unwind_rule rule;
};

struct mapping {
    uint64_t start, size, time;
};

struct gt_sample_unwinder {
    struct gt_remote *remote; /* NULL without libunwind */
    uint64_t generation;      /* of the modules; never 0 */
    struct gt_bytes mappings; /* struct mapping */
    struct gt_trampolines trampolines;

    /* The sample at hand. */
    struct gt_view stack;
    uint64_t stack_start, time;

    struct site sites[1 << SITE_BITS];
};

struct gt_sample_unwinder *gt_sample_unwinder_create(const struct gt_session *session)
{
    struct gt_sample_unwinder *self = calloc(1, sizeof(*self));
    if (!self)
        return NULL;
    self->remote = gt_remote_create();
    self->trampolines.session = session;
    return self;
}

void gt_sample_unwinder_refresh(struct gt_sample_unwinder *self)
{
    gt_modules_refresh();
    uint64_t generation = gt_modules_changes() + 1;
    if (generation != self->generation && self->remote)
        gt_remote_forget(self->remote);
    self->generation = generation;
    self->trampolines.is_current = false;
    gt_bytes_clear(&self->mappings);
}

void gt_sample_unwinder_note_mapping(struct gt_sample_unwinder *self, uint64_t start, uint64_t size,
                                     uint64_t time)
{
    gt_bytes_put(&self->mappings, &(struct mapping){start, size, time}, sizeof(struct mapping));
}

static bool was_replaced(const struct gt_sample_unwinder *self, uint64_t address)
{
    const struct mapping *mappings = GT_ITEMS(&self->mappings, struct mapping);
    for (size_t i = 0; i < GT_ITEM_COUNT(&self->mappings, struct mapping); i++)
        if (address - mappings[i].start < mappings[i].size && mappings[i].time > self->time)
            return true;
    return false;
}

static struct gt_registers sampled_registers(const struct gt_perf_sample *sample)
{
    struct gt_registers registers;
    for (unsigned number = 0; number <= GT_IP; number++) {
#ifdef __aarch64__
        unsigned bit = number;
#else
        static const uint8_t perf_numbers[] = {PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,
                                               PERF_REG_X86_BX,  PERF_REG_X86_SI,  PERF_REG_X86_DI,
                                               PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,
                                               PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
                                               PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
                                               PERF_REG_X86_R15, PERF_REG_X86_IP};
        unsigned bit = perf_numbers[number];
#endif
        int place = __builtin_popcountll(GT_CPU_REGISTER_MASK & (((uint64_t)1 << bit) - 1));
        registers.of[number] = gt_perf_word(sample->user_registers.values, (size_t)place);
    }
    return registers;
}

static const struct site *site_at(struct gt_sample_unwinder *self, uint64_t ip)
{
    struct site *site = &self->sites[ip * GT_HASH_MULTIPLIER >> (64 - SITE_BITS)];
    if (GT_UNLIKELY(site->ip != ip || site->generation != self->generation)) {
        struct gt_frame frame = gt_native_frame(ip);
        *site = (struct site){ip, self->generation, frame.address, frame.module_id, GT_NO_ID};
        site->exists = frame.module_id || gt_is_mapped(ip);
        if (!frame.module_id)
            site->trampoline = gt_trampoline_at(&self->trampolines, ip, &site->rule);
        else if (self->remote)
            gt_unwind_rule_learn(&site->rule, self->remote, ip);
    }
    return site;
}

static bool read_stack(const void *context, uint64_t address, uint64_t *value)
{
    const struct gt_sample_unwinder *self = context;
    return gt_stack_word(self->stack, self->stack_start, address, value);
}

static enum gt_step_result step(struct gt_sample_unwinder *self, const struct site *site,
                                struct gt_registers *registers)
{
    if (site->rule.result != GT_STEP_FAILED)
        return gt_unwind_rule_follow(&site->rule, registers, self->stack, self->stack_start);
    return self->remote ? gt_remote_step(self->remote, registers, read_stack, self)
                        : GT_STEP_FAILED;
}

/* True if it reaches the outermost frame. Only that proves a guess on the way to be right. */
static bool put_frames(struct gt_sample_unwinder *self, struct gt_registers registers,
                       struct gt_stack_writer *stack)
{
    size_t proven_size = SIZE_MAX;
    for (uint64_t *ip = &registers.of[GT_IP]; stack->frames < GT_MAX_STACK_FRAMES;) {
        if (was_replaced(self, *ip)) {
            gt_stack_put(stack, &(struct gt_frame){.address = *ip});
            break;
        }
        const struct site *site = site_at(self, *ip);
        /* A wrong table makes any word of the stack a return address, and it may be a secret. */
        if (!site->exists && stack->frames)
            break;
        struct gt_frame frame = {.module_id = site->module_id, .address = site->address};
        if (site->trampoline != GT_NO_ID)
            frame = gt_trampoline_frame(&self->trampolines, site->trampoline);
        gt_stack_put(stack, &frame);
        enum gt_step_result result = step(self, site, &registers);
        if (result == GT_STEP_OUTERMOST)
            return true;
        if (result == GT_STEP_FAILED || !*ip)
            break;
        if (result == GT_STEP_GUESSED)
            proven_size = GT_MIN(proven_size, stack->out->size);
        *ip -= result != GT_STEP_INTERRUPTED;
    }
    stack->out->size = GT_MIN(proven_size, stack->out->size);
    return false;
}

void gt_unwind_sample(struct gt_sample_unwinder *self, const struct gt_perf_sample *sample,
                      struct gt_bytes *out)
{
    struct gt_stack_writer stack = gt_stack_begin(out);
    if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64) {
        struct gt_registers registers = sampled_registers(sample);
        self->stack = sample->user_stack;
        self->stack_start = registers.of[GT_SP];
        self->time = sample->time;
        if (put_frames(self, registers, &stack))
            return;
    }
    gt_stack_mark_cut(&stack);
}
