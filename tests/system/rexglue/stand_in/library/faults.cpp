/* The handler of faults, which serves a device for no more instructions than the SDK's does. */
#include <algorithm>
#include <csignal>
#include <cstring>
#include <vector>

#include <rex/exception_handler.h>

#include "stand_in.h"

using namespace rex::arch;

namespace
{
std::vector<std::pair<ExceptionHandler::Handler, void *>> handlers;

#ifdef __x86_64__
/* Like the SDK, this takes every operand for a word, does not swap an immediate's bytes, and knows
 * no index beside rbp or r13. */
bool serve_device(uint32_t address, greg_t *registers)
{
    static const int by_number[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    enum { STORE = 0x89, LOAD = 0x8B, STORE_IMMEDIATE = 0xC7, SWAP_LOAD = 0xF0, SWAP_STORE = 0xF1 };
    auto code = reinterpret_cast<const uint8_t *>(registers[REG_RIP]);
    uint8_t extension = *code >> 4 == 4 ? *code++ : 0;
    bool swaps = code[0] == 0x0F && code[1] == 0x38;
    code += swaps ? 2 : 0;
    uint8_t opcode = *code++, operands = *code++;
    bool is_load = opcode == (swaps ? SWAP_LOAD : LOAD), has_index = operands % 8 == 4;
    bool has_immediate = !swaps && opcode == STORE_IMMEDIATE;
    if ((!is_load && !has_immediate && opcode != (swaps ? SWAP_STORE : STORE)) ||
        (has_index && *code++ % 8 == 5)) {
        REXLOG_ERROR("a device cannot be served through this instruction");
        return false;
    }
    code += operands >> 6 == 2 ? 4 : operands >> 6;
    greg_t &operand = registers[by_number[operands / 8 % 8 + (extension & 4 ? 8 : 0)]];
    uint32_t value = swaps ? (uint32_t)operand : std::byteswap((uint32_t)operand);
    if (has_immediate) {
        std::memcpy(&value, code, sizeof value);
        code += sizeof value;
    }
    rex::runtime::MMIOHandler *devices = rex::runtime::MMIOHandler::global_handler();
    if (!(is_load ? devices->CheckLoad(address, &value) : devices->CheckStore(address, value))) {
        return false;
    }
    operand = !is_load ? operand : swaps ? value : std::byteswap(value);
    registers[REG_RIP] = reinterpret_cast<greg_t>(code);
    return true;
}

void on_fault(int number, siginfo_t *information, void *context)
{
    enum { WRITE_FAULT = 2 };
    greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
    uint64_t offset = static_cast<uint8_t *>(information->si_addr) - stand_in::guest_memory();
    if (offset >> 24 == 0x7F && serve_device(offset, registers)) {
        return;
    }
    Exception exception = {reinterpret_cast<uint64_t>(information->si_addr),
                           registers[REG_ERR] & WRITE_FAULT
                               ? Exception::AccessViolationOperation::kWrite
                               : Exception::AccessViolationOperation::kRead,
                           static_cast<uint64_t>(registers[REG_RIP])};
    for (auto [handler, data] : handlers) {
        if (handler(&exception, data)) {
            return;
        }
    }
    /* The SDK would fault again for ever. */
    std::signal(number, SIG_DFL);
}

/* As with the SDK, the signal is blocked while it is handled. */
[[gnu::constructor]] void catch_faults()
{
    struct sigaction action = {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, nullptr);
}
#endif
} // namespace

void ExceptionHandler::Install(Handler handler, void *data)
{
    handlers.emplace_back(handler, data);
}

void ExceptionHandler::Uninstall(Handler handler, void *data)
{
    std::erase(handlers, std::pair(handler, data));
}

/* The SDK has only stubs for these. */
#define STOPS(name)                         \
    REX_EXTERN(__imp__##name)               \
    {                                       \
        REX_FATAL(#name " is only a stub"); \
    }
STOPS(RtlRaiseException)
STOPS(RtlRaiseStatus)
STOPS(RtlUnwind)
STOPS(RtlCaptureContext)
STOPS(__C_specific_handler)
