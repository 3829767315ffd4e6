/* Threads that share memory without the kernel's help, and fibers. The command line chooses. */
typedef unsigned Word;

typedef struct {
    Word stack_pointer, link, condition, top, limit;
    struct {
        Word high, low;
    } __attribute__((aligned(8))) registers[36];
} Fiber;

extern const char *__imp_ExLoadedCommandLine;
Word DbgPrint(), ExCreateThread(), ExTerminateThread(), NtWaitForSingleObjectEx();
Word MmCreateKernelStack(), MmDeleteKernelStack();
Word count_reserved(Word *, Word), count_locked(Word *, Word), consume(Word *, Word);
Word store_after_message(Word *, Word *, Word), MmAllocatePhysicalMemory(), MmGetPhysicalAddress();
void publish(Word *, Word, Word), rewrite(Word *), start_fiber(void);
void switch_by_kernel(Fiber *), switch_by_hand(Fiber *);
int _setjmp(double *) __attribute__((returns_twice));
void _longjmp(double *, int) __attribute__((noreturn));

static Word spawn(void (*routine)(void))
{
    Word thread;
    ExCreateThread(&thread, 0, 0, 0, routine, 0, 0);
    return thread;
}

static void join(Word thread)
{
    NtWaitForSingleObjectEx(thread, 1, 0, 0);
}

static Word counter, mailbox[2];

static void count(void)
{
    count_locked(&counter, 1000000);
    count_reserved(&counter, 1000000);
}

static void read_mail(void)
{
    publish(mailbox, consume(mailbox, 1) + 1, 2);
}

static void share_memory(void)
{
    Word other = spawn(count);
    count();
    join(other);
    spawn(read_mail);
    publish(mailbox, 41, 1);
    DbgPrint("%u %u\n", counter, consume(mailbox, 2));
}

static Word *rewritten;

static void rewrite_on_message(void)
{
    consume(mailbox, 1);
    rewrite(rewritten);
    publish(mailbox, 0, 2);
}

static Word outlasts(Word *reserved, Word *other)
{
    rewritten = other;
    publish(mailbox, 0, 0);
    spawn(rewrite_on_message);
    return store_after_message(reserved, mailbox, 1);
}

static void reserve_lines(void)
{
    Word *line = (Word *)MmAllocatePhysicalMemory(0, 4096, 4);
    Word *alias = (Word *)(0xC0000000 + MmGetPhysicalAddress(line));
    DbgPrint("%u %u %u %u\n", outlasts(line, line), outlasts(line, line + 31),
             outlasts(line, alias), outlasts(line, alias + 32));
}

enum { STACK_SIZE = 0x4000, FIBER_FIELD = 0x164 / 4, TOP_FIELD = 0x5C / 4 };
static Fiber first, second, third, visitor;
static int by_hand;

static Word *this_thread(void)
{
    Word *thread;
    __asm__ volatile("lwz %0, 0x100(13)" : "=r"(thread));
    return thread;
}

static void become(Fiber *fiber)
{
    fiber->top = this_thread()[TOP_FIELD];
    fiber->limit = this_thread()[TOP_FIELD + 1];
    this_thread()[FIBER_FIELD] = (Word)fiber;
}

static void create(Fiber *fiber, void (*routine)(Word), Word argument)
{
    fiber->top = MmCreateKernelStack(STACK_SIZE, 0);
    fiber->limit = fiber->top - STACK_SIZE;
    fiber->stack_pointer = fiber->top - 80;
    fiber->link = (Word)start_fiber;
    fiber->registers[30 - 14].low = argument;
    fiber->registers[31 - 14].low = (Word)routine;
}

static __attribute__((noipa)) void yield_to(Fiber *fiber)
{
    if (by_hand) {
        switch_by_hand(fiber);
    } else {
        switch_by_kernel(fiber);
    }
}

static volatile Word yielded;

/* Yields the numbers up to `last` from deep in a recursion, which returns their sum. */
static __attribute__((noipa)) Word walk(Word low, Word last)
{
    if (low > last) {
        return 0;
    }
    Word middle = (low + last) / 2, sum = walk(low, middle - 1);
    yielded = middle;
    yield_to(&third);
    return sum + middle + walk(middle + 1, last);
}

static void produce(Word last)
{
    DbgPrint("sum %u\n", walk(1, last));
    yielded = 0;
    yield_to(&first);
}

static void halve(Word start)
{
    for (double total = (int)start;; switch_by_kernel(&first)) {
        total += (int)yielded / 2.0;
        yielded = (Word)(int)total;
    }
}

static void generate(void)
{
    create(&second, produce, 5);
    create(&third, halve, 100);
    Word digits = 0;
    while (yield_to(&second), yielded) {
        digits = 3 * digits + yielded;
        yield_to(&first);
    }
    DbgPrint("%u %u\n", digits, MmDeleteKernelStack(second.top, second.limit));
}

/* The other fiber sets its own buffer between this one's setjmp and longjmp. */
static void jump(Word number)
{
    double buffer[38];
    Fiber *other = number == 1 ? &second : &first;
    if (_setjmp(buffer) == 0) {
        yield_to(other);
        _longjmp(buffer, 1);
    }
    DbgPrint("jump %u\n", number);
    yield_to(other);
}

static void wander(Word steps)
{
    Word *home = this_thread();
    yield_to(&first);
    DbgPrint("%u moved %u\n", steps, home != this_thread());
    ExTerminateThread(0);
}

static void adopt(void)
{
    become(&visitor);
    yield_to(&second);
    DbgPrint("the thread went on\n");
}

static void rest(Word amount)
{
    counter += amount;
    yield_to(&first);
}

static void switch_fibers(void)
{
    become(&first);
    generate();
    by_hand = 1;
    generate();
    by_hand = 0;
    create(&second, jump, 2);
    jump(1);
    create(&second, wander, 7);
    yield_to(&second);
    join(spawn(adopt));
    for (int round = 0; round < 100; round++) {
        create(&second, rest, 2);
        yield_to(&second);
        MmDeleteKernelStack(second.top, second.limit);
    }
    DbgPrint("%u\n", counter);
}

static void switch_wildly(void)
{
    become(&first);
    create(&second, rest, 0);
    second.link += 4;
    yield_to(&second);
}

int _start(void)
{
    char choice = *__imp_ExLoadedCommandLine;
    (choice == 'm'   ? share_memory
     : choice == 'r' ? reserve_lines
     : choice == 'f' ? switch_fibers
                     : switch_wildly)();
    return 0;
}
