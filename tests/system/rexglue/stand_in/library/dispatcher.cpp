/* The function tables, each of which lies in guest memory right after its binary. */
#include <algorithm>
#include <vector>

#include <rex/system/function_dispatcher.h>

#include "stand_in.h"

using rex::runtime::FunctionDispatcher;

namespace
{
constexpr uint32_t THUNK_RESERVE = 0x10000;

struct Table {
    uint32_t code_base, span, image_base, address;

    uint32_t end() const
    {
        return address + 2 * span;
    }
};

std::vector<Table> tables;
std::map<uint32_t, PPCFunc *> functions;

void report_missing(PPCContext &context, uint8_t *)
{
    REX_FATAL("a call reaches the unregistered address 0x{:08X}", context.last_indirect_target);
}
} // namespace

bool FunctionDispatcher::InitializeFunctionTable(uint32_t code_base, uint32_t code_size,
                                                 uint32_t image_base, uint32_t image_size)
{
    Table table = {code_base, code_size + THUNK_RESERVE, image_base, image_base + image_size};
    for (const Table &other : tables) {
        if (table.image_base < other.end() && other.image_base < table.end()) {
            REXLOG_ERROR("the binary at {:08X} and its table run into another", image_base);
            return false;
        }
    }
    if (table.address < 0x80000000 || table.end() > 0x90000000) {
        REXLOG_ERROR("there is no room for a table at {:08X}", table.address);
        return false;
    }
    std::fill_n(stand_in::guest_memory() + table.address, 2 * table.span, 0);
    tables.push_back(table);
    return true;
}

bool FunctionDispatcher::SetFunction(uint32_t address, PPCFunc *function)
{
    for (const Table &table : tables) {
        if (address - table.code_base < table.span) {
            auto slots = reinterpret_cast<PPCFunc **>(stand_in::guest_memory() + table.address);
            slots[(address - table.code_base) / 4] = functions[address] = function;
            return true;
        }
    }
    REXLOG_ERROR("no table has a place for {:08X}", address);
    return false;
}

PPCFunc *FunctionDispatcher::GetFunction(uint32_t address)
{
    return functions.contains(address) ? functions[address] : nullptr;
}

PPCFunc *rex::runtime::ResolveIndirectFunction(uint32_t address)
{
    PPCFunc *function = Runtime::instance()->function_dispatcher()->GetFunction(address);
    return function ? function : report_missing;
}
