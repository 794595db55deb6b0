// Tells AddressSanitizer of bytes that are allocated but must not be touched. Clang has the
// sanitizer's header only with its runtime's package, so other builds do without it.
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes)
#endif
