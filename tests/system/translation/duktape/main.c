/* Runs SCRIPT with Duktape, whose errors are longjmps, on the console or natively. */
#include <duktape.c>

#ifdef __powerpc__
#define printf DbgPrint
int DbgPrint(const char *, ...);
#endif

static duk_ret_t print(duk_context *machine)
{
    printf("%s\n", duk_safe_to_string(machine, 0));
    return 0;
}

/* Puts C frames between a throw and its catch. */
static duk_ret_t call_through_c(duk_context *machine)
{
    duk_call(machine, 0);
    return 1;
}

int main(void)
{
    duk_context *machine = duk_create_heap_default();
    duk_push_c_function(machine, print, 1);
    duk_put_global_string(machine, "print");
    duk_push_c_function(machine, call_through_c, 1);
    duk_put_global_string(machine, "callThroughC");
    int status = duk_peval_string(machine, SCRIPT);
    printf("status %d: %s\n", status, duk_safe_to_string(machine, -1));
    duk_destroy_heap(machine);
    return 0;
}
