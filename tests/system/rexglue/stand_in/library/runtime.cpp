/* There is one of each part, and it lasts as long as the process. */
#include <cstdlib>

#include <rex/runtime.h>

#include "stand_in.h"

template <typename Part> static Part *the()
{
    static Part part;
    return &part;
}

rex::Runtime *rex::Runtime::instance()
{
    return the<Runtime>();
}

rex::memory::Memory *rex::Runtime::memory() const
{
    return the<memory::Memory>();
}

rex::system::KernelState *rex::Runtime::kernel_state() const
{
    return the<system::KernelState>();
}

rex::runtime::FunctionDispatcher *rex::Runtime::function_dispatcher() const
{
    return the<runtime::FunctionDispatcher>();
}

uint8_t *rex::Runtime::virtual_membase() const
{
    return stand_in::guest_memory();
}

/* The name of guest memory in /dev/shm. A test makes that file. */
const std::filesystem::path &rex::memory::Memory::file_name() const
{
    static const char *given = std::getenv("STAND_IN_MEMORY");
    static const std::filesystem::path name = given ? given : "stand_in_memory";
    return name;
}
