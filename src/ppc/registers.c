#include "ppc/registers.h"

#define TEN(prefix)                                                                     \
    prefix "0", prefix "1", prefix "2", prefix "3", prefix "4", prefix "5", prefix "6", \
        prefix "7", prefix "8", prefix "9"
#define THIRTY(prefix) TEN(prefix), TEN(prefix "1"), TEN(prefix "2")
#define FIELD(name) name "_lt", name "_gt", name "_eq", name "_so"

const char *ppc_register_name(PpcRegister member)
{
    // clang-format off
    static const char *const names[] = {
        [PPC_R0] = THIRTY("r"), "r30", "r31",
        [PPC_F0] = THIRTY("f"), "f30", "f31",
        [PPC_CR0] = FIELD("cr0"), FIELD("cr1"), FIELD("cr2"), FIELD("cr3"),
                    FIELD("cr4"), FIELD("cr5"), FIELD("cr6"), FIELD("cr7"),
        [PPC_LR] = "lr",
        [PPC_CTR] = "ctr",
        [PPC_CA] = "ca",
        [PPC_OV] = "ov",
        [PPC_SO] = "so",
        [PPC_BYTE_COUNT] = "byte_count",
        [PPC_SATURATED] = "saturated",
        [PPC_RESERVED_ADDRESS] = "reserved_address",
        [PPC_RESERVED_VALUE] = "reserved_value",
        [PPC_V0] = THIRTY("v"), TEN("v3"), TEN("v4"), TEN("v5"), TEN("v6"), TEN("v7"), TEN("v8"),
                   TEN("v9"), TEN("v10"), TEN("v11"), TEN("v12"),
    };
    // clang-format on
    return names[member] ? names[member] : "none";
}
