#pragma once
#include <cstdint>

namespace rex::arch
{
struct Exception {
    enum class Code { kAccessViolation };
    enum class AccessViolationOperation { kRead, kWrite };

    uint64_t address;
    AccessViolationOperation operation;
    uint64_t instruction;

    uint64_t pc() const
    {
        return instruction;
    }
    Code code() const
    {
        return Code::kAccessViolation;
    }
    uint64_t fault_address() const
    {
        return address;
    }
    AccessViolationOperation access_violation_operation() const
    {
        return operation;
    }
};

struct ExceptionHandler {
    using Handler = bool (*)(Exception *exception, void *data);
    static void Install(Handler handler, void *data);
    static void Uninstall(Handler handler, void *data);
};
} // namespace rex::arch
