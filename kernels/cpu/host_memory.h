#pragma once

#include <cstddef>

#include "kernels/backend.h"

namespace seamoon::kernels::cpu {

// Aligned to a cache line, and in huge pages if it is large.
Memory allocate_host(std::size_t bytes);

// What can be allocated without swapping, and within the limit of this job's control group.
std::size_t free_host_bytes();

}  // namespace seamoon::kernels::cpu
