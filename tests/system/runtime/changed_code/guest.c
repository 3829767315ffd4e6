/* A guest that unprotects its code. SCENARIO gives the letter of what it does
 * next. It prints what `answer` or `choose` returns before and after. */
typedef unsigned Word;
typedef volatile Word Code[];

Word DbgPrint(), MmSetAddressProtect(), NtProtectVirtualMemory(), NtAllocateVirtualMemory(),
    NtFreeVirtualMemory(), KeSweepIcacheRange(), NtOpenFile(), NtReadFile(), XexLoadImage(),
    XexUnloadImage(), XGetAVPack();
Word answer(void), stub(void), choose(Word index);
extern Code answer_code, neighbour, cases, spin_code;
extern const char *__imp_ExLoadedCommandLine;

#ifndef SCENARIO /* The test defines these, and the linter does not. */
#define SCENARIO 0
#define MODULE_ANSWER 0
#define MODULE_PATCH 0
#endif

enum { READ_ONLY = 2, READ_WRITE = 4, EXECUTE_READ_WRITE = 0x40, RETURN_TWO = 0x38600002 };

static void unprotect(volatile void *code)
{
    MmSetAddressProtect(code, 4, EXECUTE_READ_WRITE);
}

static void patch(volatile Word *code, Word word)
{
    *code = word;
    __asm__ volatile("dcbst 0,%0; sync; icbi 0,%0; isync" : : "r"(code) : "memory");
}

static void read_patch(volatile Word *code)
{
    static const char path[] = "game:\\patch";
    const Word name[] = {(sizeof path - 1) * 0x10001, (Word)path};
    const Word attributes[] = {0, (Word)name, 0x40};
    Word file, result[2];
    NtOpenFile(&file, 0x80000000, attributes, result, 1, 0x20);
    NtReadFile(file, 0, 0, 0, result, code, 4, 0);
}

static void keep_busy(void)
{
    for (Word count = 0; count < 10000000; count++) {
        *neighbour = count;
    }
}

static Word act(char scenario)
{
    Word start = (Word)answer_code, size = 4, original = *answer_code, previous, module, result;
    Word (*const module_answer)(void) = (void *)MODULE_ANSWER;
    switch (scenario) {
    case 'a': /* Changes it back before the next kernel call */
        unprotect(answer_code);
        patch(answer_code, RETURN_TWO);
        result = answer();
        patch(answer_code, original);
        return result;
    case 'b': /* Flushes no cache */
        NtProtectVirtualMemory(&start, &size, READ_WRITE, &previous, 0);
        *answer_code = RETURN_TWO;
        return answer();
    case 'c': /* Changes one byte, and protects the page again */
        unprotect(answer_code);
        ((volatile char *)answer_code)[3] = 2;
        MmSetAddressProtect(start, 4, READ_ONLY);
        return answer();
    case 'd':
        unprotect(answer_code);
        read_patch(answer_code);
        return answer();
    case 'e':
        unprotect(cases);
        cases[0] = cases[1];
        return choose(0);
    case 'f': /* Changes a module */
        XexLoadImage("game:\\module.xex", 8, 0, &module);
        unprotect(module_answer);
        *(volatile Word *)module_answer = RETURN_TWO;
        return module_answer();
    case 'g': /* Unprotects, and has a module make the change */
        unprotect(answer_code);
        XexLoadImage("game:\\module.xex", 8, 0, &module);
        return ((Word(*)(Word, Word(*)(void)))MODULE_PATCH)(RETURN_TWO, answer);
    case 'h':
        NtAllocateVirtualMemory(&start, &size, 0x1000, READ_WRITE, 0);
        *answer_code = RETURN_TWO;
        KeSweepIcacheRange(answer_code, 4);
        result = answer();
        *answer_code = original;
        return result;
    case 'i': /* Ends a loop that never calls the kernel */
        unprotect(spin_code);
        *spin_code = RETURN_TWO;
        return ((Word(*)(void))spin_code)();
    case 'j':
        NtFreeVirtualMemory(&start, &size, 0x4000, 0);
        return answer();
    case 'k': /* Changes it while it is writable for the second time */
        unprotect(answer_code);
        MmSetAddressProtect(start, 4, 1);
        unprotect(answer_code);
        *answer_code = RETURN_TWO;
        unprotect(answer_code);
        return answer();
    case 'l': /* Leads a linker's jump stub elsewhere */
        unprotect(stub);
        ((volatile Word *)stub)[1] += 4;
        return stub();
    case 'm': /* Changes data beside the code, then the code, and undoes that with no flush */
        unprotect(answer_code);
        *neighbour = 5;
        *answer_code = RETURN_TWO;
        result = answer();
        *answer_code = original;
        return result;
    case 'n': /* Ends such a loop after so many stores that they are no longer trapped */
        unprotect(spin_code);
        keep_busy();
        *spin_code = RETURN_TWO;
        return ((Word(*)(void))spin_code)();
    default: /* Changes no instruction */
        XexLoadImage("game:\\module.xex", 8, 0, &module);
        unprotect(module_answer);
        XexUnloadImage(module);
        NtProtectVirtualMemory(&start, &size, READ_WRITE, &previous, 0);
        patch(answer_code, original);
        cases[0] = cases[0];
        read_patch(neighbour);
        patch(neighbour, *neighbour - RETURN_TWO + 40);
        NtProtectVirtualMemory(&start, &size, previous, &previous, 0);
        return answer() + choose(0) + *neighbour + previous;
    }
}

int main(void)
{
    DbgPrint("%d\n", answer());
    DbgPrint("%d\n", act(SCENARIO));
    return 0;
}
