#include "inject/perf/unwind_rule.h"

/* To learn a rule, libunwind is given registers whose values name them, and a stack in which each
 * word names its own address. The caller's registers then tell where they came from. No real
 * address is this high, and no sum of two names is a name. */
constexpr unsigned NAME_SHIFT = 48;
constexpr uint64_t FIRST_NAME = 0x1000;
constexpr uint64_t LOADED = (uint64_t)1 << 63;

static uint64_t name_of(unsigned number)
{
    return (FIRST_NAME + number) << NAME_SHIFT;
}

/* False unless the value is a register's name plus a small offset, loaded from or not. */
static bool recognise(uint64_t value, struct gt_unwind_move *move)
{
    uint64_t sum = value & ~LOADED;
    move->loads = value & LOADED;
    move->offset = (int32_t)sum;
    uint64_t name = sum - (uint64_t)(int64_t)move->offset;
    move->base = (uint8_t)((name >> NAME_SHIFT) - FIRST_NAME);
    return move->base < GT_IP && name == name_of(move->base);
}

static bool read_names(const void *, uint64_t address, uint64_t *value)
{
    struct gt_unwind_move move;
    *value = address | LOADED;
    return recognise(address, &move) && !move.loads;
}

void gt_unwind_rule_learn(struct gt_unwind_rule *rule, struct gt_remote *remote, uint64_t ip)
{
    struct gt_registers registers;
    for (unsigned number = 0; number < GT_IP; number++)
        registers.of[number] = name_of(number);
    registers.of[GT_IP] = ip;
    enum gt_step_result result = gt_remote_step(remote, &registers, read_names, NULL);
    *rule = (struct gt_unwind_rule){result == GT_STEP_OUTERMOST ? result : GT_STEP_FAILED};
    if (result != GT_STEP_RETURNED)
        return;
    for (unsigned number = 0; number <= GT_IP; number++) {
        struct gt_unwind_move move = {.target = (uint8_t)number};
        if (registers.of[number] == name_of(number))
            continue;
        if (rule->count == GT_COUNT(rule->moves) || !recognise(registers.of[number], &move))
            return;
        rule->moves[rule->count++] = move;
    }
    rule->result = result;
}

enum gt_step_result gt_unwind_rule_follow(const struct gt_unwind_rule *rule,
                                          struct gt_registers *registers, struct gt_view stack,
                                          uint64_t stack_start)
{
    uint64_t values[GT_COUNT(rule->moves)];
    for (unsigned i = 0; i < rule->count; i++) {
        struct gt_unwind_move move = rule->moves[i];
        values[i] = registers->of[move.base] + (uint64_t)(int64_t)move.offset;
        if (!move.loads || gt_stack_word(stack, stack_start, values[i], &values[i]))
            continue;
        if (move.target == GT_IP || move.target == GT_SP)
            return GT_STEP_FAILED;
        /* Tables go on naming a register's place after an epilogue has popped it. */
        values[i] = registers->of[move.target];
    }
    for (unsigned i = 0; i < rule->count; i++)
        registers->of[rule->moves[i].target] = values[i];
    return rule->result;
}
