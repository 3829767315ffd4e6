# A stand-in for a source tree of the SDK 0.11, which has none of the names that 0.11 dropped.
project(rexglue VERSION 0.11.0 LANGUAGES CXX)

foreach(name chrono kernel/function_dispatcher kernel/module logging/log_category platform
    platform/perf ppc/call ppc/context ppc/fpu ppc/hook ppc/image ppc/midasm ppc/mmio ppc/stack
    ppc/vmx)
  file(CONFIGURE OUTPUT include/rex/${name}.h CONTENT "#include <sdk.h>\n")
endforeach()
configure_file(../stand_in/include/rex/version.h.in include/rex/version.h)
configure_file(../stand_in/include/rex/ppc/context.h include/older_context.h COPYONLY)

add_library(rexsdk INTERFACE)
add_library(rex::sdk ALIAS rexsdk)
target_include_directories(rexsdk INTERFACE . "${PROJECT_BINARY_DIR}/include")
target_compile_definitions(rexsdk INTERFACE REX_PHYSICAL_OFFSET_IN_CODE=1)

function(rexglue_apply_target_settings target)
endfunction()

function(rexglue_configure_target target)
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON BUILD_RPATH $ORIGIN)
endfunction()

function(rexglue_configure_module_target target)
endfunction()
