/* The guest's registers and memory as host code sees them: XenonRecomp's interface, for C++ and,
 * with pointers in place of references, for C. */
#pragma once
#define PPC_CONTEXT_H_INCLUDED
#include "xenolith/access.h"
#include "xenolith/fpscr.h"

typedef union PPCRegister {
    int8_t s8;
    uint8_t u8;
    int16_t s16;
    uint16_t u16;
    int32_t s32;
    uint32_t u32;
    int64_t s64;
    uint64_t u64;
    float f32;
    double f64;
} PPCRegister;

/* All 16 bytes are reversed: guest lane 0 is f32[3]. */
typedef union __attribute__((aligned(16))) PPCVRegister {
    int8_t s8[16];
    uint8_t u8[16];
    int16_t s16[8];
    uint16_t u16[8];
    int32_t s32[4];
    uint32_t u32[4];
    int64_t s64[2];
    uint64_t u64[2];
    float f32[4];
    double f64[2];
} PPCVRegister;

typedef struct PPCXERRegister {
    uint8_t so, ov, ca;
    uint8_t byte_count;
} PPCXERRegister;

typedef struct PPCCRRegister {
    uint8_t lt, gt, eq;
    union {
        uint8_t so, un;
    };
#ifdef __cplusplus
    template <typename Type> void compare(Type left, Type right, const PPCXERRegister &xer) noexcept
    {
        *this = {left < right, right < left, left == right, {xer.so}};
    }

    void compare(double left, double right) noexcept
    {
        *this = {
            left < right, right < left, left == right, {__builtin_isunordered(left, right) != 0}};
    }
#endif
} PPCCRRegister;

#include "xenolith/unkept.h"
#if __has_attribute(unavailable)
#define XL_UNKEPT(name) name XL_REFUSED(#name)
#else
#define XL_UNKEPT(name) xl_add_to_hook_registers_##name
#endif
/* Clang copies a struct member by member, and would refuse to; a union it copies whole. */
#if defined(__clang__) && defined(__cplusplus) && !defined(XL_WHOLE_CONTEXT)
/* clang-format off */
#define XL_BEGIN_MEMBERS __extension__ union { struct {
#define XL_END_MEMBERS }; };
/* clang-format on */
#else
#define XL_BEGIN_MEMBERS
#define XL_END_MEMBERS
#endif

/* Members of one kind are adjacent and in order, so handlers may index from r0, f0, v0 and cr0. */
typedef struct __attribute__((aligned(64))) PPCContext {
    XL_BEGIN_MEMBERS
    PPCRegister r0, r1, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11, r12, r13, r14, r15, r16, r17, r18,
        r19, r20, r21, r22, r23, r24, r25, r26, r27, r28, r29, r30, r31;
    uint64_t lr;
    PPCRegister ctr;
    PPCRegister reserved; /* What lwarx read */
    uint64_t reserved_address;
    PPCXERRegister xer;
    uint32_t msr, vrsave;
    PPCCRRegister cr0, cr1, cr2, cr3, cr4, cr5, cr6, cr7;
    PPCFPSCRRegister fpscr;
    uint8_t vscr_sat;
    PPCRegister f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18,
        f19, f20, f21, f22, f23, f24, f25, f26, f27, f28, f29, f30, f31;
    PPCVRegister v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, v17,
        v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v28, v29, v30, v31, v32, v33, v34, v35,
        v36, v37, v38, v39, v40, v41, v42, v43, v44, v45, v46, v47, v48, v49, v50, v51, v52, v53,
        v54, v55, v56, v57, v58, v59, v60, v61, v62, v63, v64, v65, v66, v67, v68, v69, v70, v71,
        v72, v73, v74, v75, v76, v77, v78, v79, v80, v81, v82, v83, v84, v85, v86, v87, v88, v89,
        v90, v91, v92, v93, v94, v95, v96, v97, v98, v99, v100, v101, v102, v103, v104, v105, v106,
        v107, v108, v109, v110, v111, v112, v113, v114, v115, v116, v117, v118, v119, v120, v121,
        v122, v123, v124, v125, v126, v127;
    XL_END_MEMBERS
} PPCContext;
XL_EACH_UNKEPT(XL_RESTORE_NAME)

typedef void PPCFunc(XL_REFERENCE(PPCContext) __restrict ctx, uint8_t *base);

typedef struct PPCFuncMapping {
    size_t guest;
    PPCFunc *host;
} PPCFuncMapping;

/* Sorted, and ends at guest address 0. */
XL_EXTERN_C PPCFuncMapping PPCFuncMappings[];

#define PPC_JOIN(x, y) x##y
#define PPC_XSTRINGIFY(x) #x
#define PPC_STRINGIFY(x) PPC_XSTRINGIFY(x)

#define PPC_FUNC(name) void XL_EMITTED name(XL_REFERENCE(PPCContext) __restrict ctx, uint8_t *base)
#define PPC_FUNC_IMPL(name) XL_C_FUNCTION PPC_FUNC(name)
#define PPC_EXTERN_FUNC(name) extern PPC_FUNC(name)
#ifndef PPC_WEAK_FUNC
#define PPC_WEAK_FUNC(name) __attribute__((weak, noinline)) PPC_FUNC(name)
#endif
#define PPC_FUNC_PROLOGUE() (void)0

#define PPC_MEMORY_SIZE 0x100000000ULL

/* Where the state lies that another runtime's context may have no room for. */
#define XL_SPARE(context) (context)
#define XL_FLOAT_STATE(context) (&(context).fpscr)
#define XL_PUBLISH_ROUNDING(context) (void)0
typedef PPCFPSCRRegister XlFloatState;
