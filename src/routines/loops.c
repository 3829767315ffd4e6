#include "routines/loops.h"

#include "routines/values.h"

enum { LONGEST_STRIDE = 128 };

typedef struct {
    const IrFunction *function;
    Loop *loop;
    Shape *shapes;
    IrValue contents[IR_VARIABLE_LIMIT]; /* What the iteration has put in each variable, or 0 */
    Uint32Array loads, stores;
    /* The loop goes on while the two sides of the first are equal, and those of the second not. */
    const Shape *equal[2], *unequal[2];
} Proof;

/* Follows the edges back from the head, along blocks that have no other way in. */
static bool find_cycle(const Body *body, uint32_t head, Loop *loop)
{
    uint32_t cycles = 0;
    GRAPH_FOR_EACH(latch, &body->predecessors, head) {
        uint32_t path[MOST_LOOP_BLOCKS], length = 0, index = *latch;
        while (index != head && length + 1 < MOST_LOOP_BLOCKS &&
               graph_successors(&body->predecessors, index).count == 1) {
            path[length++] = index;
            index = graph_successors(&body->predecessors, index).items[0];
        }
        ExitKind exit = body->blocks.items[*latch].exit;
        if (exit != EXIT_JUMP && exit != EXIT_BRANCH) {
            return false;
        }
        if (index == head && cycles++ == 0) {
            loop->blocks[loop->block_count++] = head;
            while (length) {
                loop->blocks[loop->block_count++] = path[--length];
            }
        }
    }
    return cycles == 1;
}

static bool follow_operation(Proof *proof, IrValue value)
{
    const IrOperation *operation = ir_operation(proof->function, value);
    if (operation->opcode == IR_SET) {
        proof->contents[operation->variable] = operation->operands[0];
        return true;
    }
    if (operation->opcode == IR_GET && proof->contents[operation->variable]) {
        IrValue content = proof->contents[operation->variable];
        proof->shapes[value] = proof->shapes[content];
        return ir_operation(proof->function, content)->type == operation->type;
    }
    if (operation->opcode == IR_GET) {
        proof->loop->types[operation->variable] = operation->type;
    }
    proof->shapes[value] = shape_of(proof->function, proof->shapes, value);
    if (ir_is_access(operation)) {
        Uint32Array *accesses = operation->opcode == IR_LOAD ? &proof->loads : &proof->stores;
        ARRAY_PUSH(proof->function->arena, accesses, value);
        return operation->size <= 8 && proof->shapes[operation->operands[0]].is_linear;
    }
    return operation->opcode == IR_MARK || operation->opcode < IR_HELPER;
}

/* Each variable that an iteration gets from the one before must have moved by a constant. */
static bool find_steps(Proof *proof)
{
    Loop *loop = proof->loop;
    for (uint32_t variable = 0; variable < IR_VARIABLE_LIMIT; variable++) {
        IrValue content = proof->contents[variable];
        if (!loop->types[variable] || !content) {
            continue;
        }
        const Shape *shape = &proof->shapes[content];
        int32_t step = (int32_t)shape->whole_constant;
        if (!shape->is_whole || !shape->low_word.terms[0].factor ||
            shape->low_word.terms[0].variable != variable ||
            ir_operation(proof->function, content)->type != loop->types[variable] ||
            (loop->types[variable] == IR_I64 && (uint64_t)step != shape->whole_constant)) {
            return false;
        }
        loop->steps[variable] = step;
    }
    return true;
}

static Linear address_of(const Proof *proof, IrValue access, uint32_t offset)
{
    const IrOperation *operation = ir_operation(proof->function, access);
    Linear address = proof->shapes[operation->operands[0]].low_word;
    address.constant += offset + (uint32_t)operation->displacement;
    return address;
}

/* One that the loop has loaded on its way up through memory, extended to a word. */
static bool is_byte(const Proof *proof, const Shape *shape)
{
    bool is_extended = true;
    for (int i = 1; i < 8; i++) {
        is_extended &= shape->bytes[i].kind == BYTE_ZERO;
    }
    return shape->bytes[0].kind == BYTE_LOADED && (is_extended || shape->is_signed_byte) &&
           ir_operation(proof->function, shape->bytes[0].load)->size == 1 &&
           linear_stride(proof->loop, address_of(proof, shape->bytes[0].load, 0)) == 1;
}

static bool is_zero(const Shape *shape)
{
    return shape->is_whole && !shape->low_word.terms[0].factor && !shape->whole_constant;
}

static bool add_counter(Loop *loop, IrOpcode relation, Linear low, Linear high)
{
    int64_t rise = linear_stride(loop, low), fall = -(int64_t)linear_stride(loop, high);
    int64_t pace = rise + fall;
    if (relation == IR_EQUAL && pace < 0) {
        return add_counter(loop, relation, high, low);
    }
    if (pace <= 0 || pace > INT32_MAX || (rise && fall) || loop->counter_count == MOST_COUNTERS) {
        return false;
    }
    loop->counters[loop->counter_count++] = (Counter){low, high, relation, (uint32_t)pace};
    return true;
}

static bool add_byte_test(Proof *proof, const Shape *left, const Shape *right, bool are_equal)
{
    if (left->minuend && is_zero(right)) {
        right = &proof->shapes[left->subtrahend];
        left = &proof->shapes[left->minuend];
    }
    const Shape **sides = are_equal ? proof->equal : proof->unequal;
    if (sides[0]) {
        return false;
    }
    sides[0] = is_byte(proof, left) ? left : right;
    sides[1] = is_byte(proof, left) ? right : left;
    return is_byte(proof, sides[0]);
}

/* Notes that the loop goes on only while the condition has that truth. */
static bool add_condition(Proof *proof, IrValue condition, bool truth)
{
    const IrOperation *operation = ir_operation(proof->function, proof->shapes[condition].same);
    const IrValue *operands = operation->operands;
    const Shape *left = &proof->shapes[operands[0]], *right = &proof->shapes[operands[1]];
    bool is_counter = left->is_linear && right->is_linear &&
                      ir_operation(proof->function, operands[0])->type == IR_I32;
    switch (operation->opcode) {
    case IR_NOT:
        return add_condition(proof, operands[0], !truth);
    case IR_AND:
    case IR_OR:
        return truth == (operation->opcode == IR_AND) && add_condition(proof, operands[0], truth) &&
               add_condition(proof, operands[1], truth);
    case IR_EQUAL:
        return is_counter
                   ? !truth && add_counter(proof->loop, IR_EQUAL, left->low_word, right->low_word)
                   : ir_operation(proof->function, operands[0])->type == IR_I32 &&
                         add_byte_test(proof, left, right, truth);
    case IR_LESS:
    case IR_LESS_SIGNED:
        /* To take "at most" for "less" only leaves the guest one more iteration. */
        return is_counter &&
               add_counter(proof->loop, operation->opcode, (truth ? left : right)->low_word,
                           (truth ? right : left)->low_word);
    default:
        return false;
    }
}

static bool find_conditions(Proof *proof)
{
    Loop *loop = proof->loop;
    const Body *body = proof->function->body;
    for (uint32_t position = 0; position < loop->block_count; position++) {
        uint32_t index = loop->blocks[position];
        uint32_t next = loop->blocks[(position + 1) % loop->block_count];
        if (body->blocks.items[index].exit == EXIT_JUMP) {
            continue;
        }
        loop->leaves_early |= position + 1 < loop->block_count;
        if (!add_condition(proof, proof->function->blocks[index].exit_value,
                           graph_successors(&body->flow, index).items[0] == next)) {
            return false;
        }
    }
    return true;
}

static bool find_search(Proof *proof)
{
    Loop *loop = proof->loop;
    const Shape **equal = proof->equal, **unequal = proof->unequal;
    if (equal[0]) {
        if (!is_byte(proof, equal[1]) || equal[0]->is_signed_byte != equal[1]->is_signed_byte) {
            return false;
        }
        IrValue left = equal[0]->bytes[0].load, right = equal[1]->bytes[0].load;
        if (unequal[0] && unequal[0]->bytes[0].load == right) {
            right = left;
            left = unequal[0]->bytes[0].load;
        }
        loop->search = unequal[0] ? SEARCH_STRING_DIFFERENCE : SEARCH_DIFFERENCE;
        loop->searched = address_of(proof, left, 0);
        loop->sought = address_of(proof, right, 0);
        return proof->loads.count == 2 && left != right && !proof->stores.count &&
               (!unequal[0] || is_zero(unequal[1]));
    }
    if (!unequal[0]) {
        return loop->counter_count > 0 && proof->stores.count > 0;
    }
    loop->search = SEARCH_BYTE;
    loop->searched = address_of(proof, unequal[0]->bytes[0].load, 0);
    loop->sought = unequal[1]->low_word;
    return proof->loads.count == 1 && unequal[1]->is_linear &&
           linear_stride(loop, loop->sought) == 0 &&
           (!unequal[0]->is_signed_byte || is_zero(unequal[1]));
}

/* The accesses must lie within one stride, and cover it. `lowest` gets where that starts. */
static bool cover_stride(const Proof *proof, Uint32Array accesses, Linear *lowest)
{
    *lowest = address_of(proof, accesses.items[0], 0);
    ARRAY_FOR_EACH(access, &accesses) {
        Linear address = address_of(proof, *access, 0);
        *lowest = (int32_t)(address.constant - lowest->constant) < 0 ? address : *lowest;
    }
    int32_t stride = linear_stride(proof->loop, *lowest);
    uint32_t width = stride < 0 ? -(uint32_t)stride : (uint32_t)stride, total = 0;
    bool is_covered[LONGEST_STRIDE] = {0};
    if (width > LONGEST_STRIDE || stride != proof->loop->stride) {
        return false;
    }
    ARRAY_FOR_EACH(access, &accesses) {
        for (uint32_t byte = 0; byte < ir_operation(proof->function, *access)->size; byte++) {
            Linear address = address_of(proof, *access, byte);
            uint32_t offset = address.constant - lowest->constant;
            if (!linear_is_parallel(address, *lowest) || offset >= width || is_covered[offset]) {
                return false;
            }
            is_covered[offset] = true;
            total++;
        }
    }
    return total == width;
}

static bool prove_copy(const Proof *proof)
{
    Loop *loop = proof->loop;
    loop->work = WORK_COPY;
    bool is_copy = cover_stride(proof, proof->loads, &loop->source);
    ARRAY_FOR_EACH(store, &proof->stores) {
        const IrOperation *operation = ir_operation(proof->function, *store);
        for (uint32_t byte = 0; is_copy && byte < operation->size; byte++) {
            ByteOrigin origin =
                proof->shapes[operation->operands[1]].bytes[operation->size - 1 - byte];
            is_copy =
                origin.kind == BYTE_LOADED &&
                address_of(proof, origin.load, origin.offset).constant - loop->source.constant ==
                    address_of(proof, *store, byte).constant - loop->target.constant;
        }
    }
    return is_copy;
}

static bool prove_fill(const Proof *proof)
{
    Loop *loop = proof->loop;
    const IrOperation *first = ir_operation(proof->function, proof->stores.items[0]);
    const Shape *filler = &proof->shapes[first->operands[1]];
    loop->work = WORK_FILL;
    loop->fill_size = first->size;
    loop->source = filler->low_word;
    loop->fill_constant = filler->whole_constant;
    bool is_fill = first->size == 8 ? filler->is_whole : filler->is_linear;
    ARRAY_FOR_EACH(store, &proof->stores) {
        const IrOperation *operation = ir_operation(proof->function, *store);
        const Shape *value = &proof->shapes[operation->operands[1]];
        is_fill &= operation->size == first->size && value->is_linear &&
                   memcmp(&value->low_word, &filler->low_word, sizeof(Linear)) == 0 &&
                   (first->size < 8 ||
                    (value->is_whole && value->whole_constant == filler->whole_constant));
    }
    return is_fill && linear_stride(loop, filler->low_word) == 0;
}

static bool find_work(const Proof *proof)
{
    Loop *loop = proof->loop;
    if (!proof->stores.count) {
        return true;
    }
    loop->stride = linear_stride(loop, address_of(proof, proof->stores.items[0], 0));
    return cover_stride(proof, proof->stores, &loop->target) &&
           (proof->loads.count ? prove_copy(proof) : prove_fill(proof));
}

static bool prove(const IrFunction *function, Shape *shapes, Loop *loop)
{
    Proof proof = {.function = function, .loop = loop, .shapes = shapes};
    for (uint32_t position = 0; position < loop->block_count; position++) {
        const BasicBlock *block = &function->body->blocks.items[loop->blocks[position]];
        IrBlock range = function->blocks[loop->blocks[position]];
        if (block->site != SITE_NONE || block->exit == EXIT_SWITCH) {
            return false;
        }
        for (IrValue value = range.first; value < range.end; value++) {
            if (!follow_operation(&proof, value)) {
                return false;
            }
        }
    }
    return find_steps(&proof) && find_conditions(&proof) && find_search(&proof) &&
           find_work(&proof);
}

LoopArray loops_prove(const IrFunction *function)
{
    LoopArray loops = {0};
    Shape *shapes = NULL;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        if (!function->body->blocks.items[*index].heads_loop) {
            continue;
        }
        Loop loop = {0};
        if (find_cycle(function->body, *index, &loop)) {
            shapes =
                shapes ? shapes : ARENA_NEW(function->arena, Shape, function->operations.count);
            if (prove(function, shapes, &loop)) {
                ARRAY_PUSH(function->arena, &loops, loop);
            }
        }
    }
    return loops;
}
