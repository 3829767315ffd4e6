/* A test may define REX_PLATFORM_WIN32 to get the shifted view of memory that Windows has. */
#pragma once
#ifndef REX_PLATFORM_WIN32
#define REX_PLATFORM_WIN32 0
#endif
