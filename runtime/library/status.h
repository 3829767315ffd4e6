/* The NTSTATUS values that the kernel returns, each with its Win32 error. */
#pragma once
#include <stdint.h>

typedef int32_t Status; /* Negative for a failure */

#define XL_STATUSES(X)                           \
    X(SUCCESS, 0x00000000, 0)                    \
    X(ABANDONED, 0x00000080, 735)                \
    X(USER_APC, 0x000000C0, 737)                 \
    X(TIMEOUT, 0x00000102, 1460)                 \
    X(PENDING, 0x00000103, 997)                  \
    X(OBJECT_NAME_EXISTS, 0x40000000, 698)       \
    X(BUFFER_OVERFLOW, 0x80000005, 234)          \
    X(NO_MORE_FILES, 0x80000006, 18)             \
    X(UNSUCCESSFUL, 0xC0000001, 31)              \
    X(INVALID_INFO_CLASS, 0xC0000003, 87)        \
    X(INFO_LENGTH_MISMATCH, 0xC0000004, 24)      \
    X(ACCESS_VIOLATION, 0xC0000005, 998)         \
    X(INVALID_HANDLE, 0xC0000008, 6)             \
    X(INVALID_PARAMETER, 0xC000000D, 87)         \
    X(NO_SUCH_FILE, 0xC000000F, 2)               \
    X(INVALID_DEVICE_REQUEST, 0xC0000010, 1)     \
    X(END_OF_FILE, 0xC0000011, 38)               \
    X(NO_MEMORY, 0xC0000017, 8)                  \
    X(CONFLICTING_ADDRESSES, 0xC0000018, 487)    \
    X(ACCESS_DENIED, 0xC0000022, 5)              \
    X(BUFFER_TOO_SMALL, 0xC0000023, 122)         \
    X(OBJECT_TYPE_MISMATCH, 0xC0000024, 6)       \
    X(NOT_COMMITTED, 0xC000002D, 487)            \
    X(OBJECT_NAME_INVALID, 0xC0000033, 123)      \
    X(OBJECT_NAME_NOT_FOUND, 0xC0000034, 2)      \
    X(OBJECT_NAME_COLLISION, 0xC0000035, 183)    \
    X(OBJECT_PATH_NOT_FOUND, 0xC000003A, 3)      \
    X(MUTANT_NOT_OWNED, 0xC0000046, 288)         \
    X(SEMAPHORE_LIMIT_EXCEEDED, 0xC0000047, 298) \
    X(DISK_FULL, 0xC000007F, 112)                \
    X(INSUFFICIENT_RESOURCES, 0xC000009A, 1450)  \
    X(FREE_VM_NOT_AT_BASE, 0xC000009F, 487)      \
    X(MEMORY_NOT_ALLOCATED, 0xC00000A0, 487)     \
    X(FILE_IS_A_DIRECTORY, 0xC00000BA, 5)        \
    X(INVALID_PARAMETER_1, 0xC00000EF, 87)       \
    X(INVALID_PARAMETER_2, 0xC00000F0, 87)       \
    X(INVALID_PARAMETER_3, 0xC00000F1, 87)       \
    X(DIRECTORY_NOT_EMPTY, 0xC0000101, 145)      \
    X(NOT_A_DIRECTORY, 0xC0000103, 267)          \
    X(CANNOT_DELETE, 0xC0000121, 5)              \
    X(DLL_INIT_FAILED, 0xC0000142, 1114)         \
    X(NOT_FOUND, 0xC0000225, 1168)               \
    X(DRIVER_ENTRYPOINT_NOT_FOUND, 0xC0000263, 127)

#define XL_STATUS_CONSTANT(name, value, error) STATUS_##name = (Status)value,
enum { XL_STATUSES(XL_STATUS_CONSTANT) };
