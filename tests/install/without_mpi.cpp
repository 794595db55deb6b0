// All that differs in a build without MPI: how the program starts, and how the library takes a
// communicator. It prints the number of ranks, and then a failure.
#include <cstdio>
#include <exception>

#include "tools/launch.h"

int main() {
  try {
    return seamoon::tools::with_ranks([](const seamoon::Ranks& ranks) {
      ranks.together([&] { std::printf("%d rank; ", ranks.count()); });
      return seamoon::mpi_ranks(0).count();
    });
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
