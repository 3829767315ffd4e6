/* The names that the drivers use, on the ReXGlue SDK. It follows a port's generated header. */
#pragma once

#define PPC_FUNC REX_EXTERN
#define PPC_MEMORY_SIZE REX_MEMORY_SIZE
#define PPC_IMAGE_BASE REX_IMAGE_BASE
#define PPC_IMAGE_SIZE REX_IMAGE_SIZE
#define PPC_LOOKUP_FUNC REX_LOOKUP_FUNC
#define PPC_LOAD_U32 REX_LOAD_U32
#define PPC_STORE_U32 REX_STORE_U32
#define PPC_STORE_U64 REX_STORE_U64
