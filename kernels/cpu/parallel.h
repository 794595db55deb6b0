#pragma once

#include <cstdint>
#include <functional>

namespace seamoon::kernels::cpu {

// The cores that this process may use, or $OMP_NUM_THREADS.
int available_threads();

// Calls work(task, thread) for each task, handing them out in order as threads come free. `thread`
// is below `threads`. If tasks throw, the first such task's exception is rethrown.
void parallel_for(int threads, std::int64_t tasks,
                  const std::function<void(std::int64_t task, int thread)>& work);

}  // namespace seamoon::kernels::cpu
