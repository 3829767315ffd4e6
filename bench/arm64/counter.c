/* A plugin for QEMU that counts the instructions of a driver's timed part, which lies between two
 * readings of the thread's CPU clock. Debian has no header for plugins, so it declares its own. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

enum { CLOCK_GETTIME = 113, THREAD_CLOCK = 3, ADD_INLINE = 0 };

typedef void OnTranslation(uint64_t plugin, void *block);
typedef void OnSystemCall(uint64_t plugin, unsigned processor, int64_t number, uint64_t first);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, OnTranslation *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, OnSystemCall *callback);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *total,
                                              uint64_t amount);
size_t qemu_plugin_tb_n_insns(const void *block);

int qemu_plugin_version = 1;

static uint64_t executed, at_start;

static void on_translation(uint64_t plugin, void *block)
{
    (void)plugin;
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_INLINE, &executed,
                                             qemu_plugin_tb_n_insns(block));
}

/* The count becomes the first line of the driver's output. */
static void on_system_call(uint64_t plugin, unsigned processor, int64_t number, uint64_t first)
{
    (void)plugin;
    (void)processor;
    if (number != CLOCK_GETTIME || first != THREAD_CLOCK) {
        return;
    }
    if (at_start) {
        printf("%" PRIu64 "\n", executed - at_start);
        fflush(stdout);
    }
    at_start = executed;
}

int qemu_plugin_install(uint64_t plugin)
{
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return 0;
}
