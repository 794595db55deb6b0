#include "kernels/cpu/parallel.h"

#include <omp.h>

#include <exception>
#include <mutex>

namespace seamoon::kernels::cpu {

int available_threads() { return omp_get_max_threads(); }

void parallel_for(int threads, std::int64_t tasks,
                  const std::function<void(std::int64_t, int)>& work) {
  if (threads <= 1 || tasks <= 1) {
    for (std::int64_t task = 0; task < tasks; ++task) work(task, 0);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::int64_t failed_task = tasks;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::int64_t task = 0; task < tasks; ++task) {
    try {
      work(task, omp_get_thread_num());
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (task < failed_task) {
        failed_task = task;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace seamoon::kernels::cpu
