#include "engine/ranks.h"
#include "kernels/error.h"

#ifdef SEAMOON_MPI_LIBRARY

#include <dlfcn.h>

#include <climits>

#include "engine/mpi_library.h"

namespace seamoon {
namespace {

#ifdef OPEN_MPI
constexpr bool kBuiltForOpenMpi = true;
#else
constexpr bool kBuiltForOpenMpi = false;
#endif

// The host program's MPI, if it has one, comes first in the global scope.
bool load_mpi() {
  if (dlsym(RTLD_DEFAULT, "MPI_Initialized") == nullptr &&
      dlopen(SEAMOON_MPI_LIBRARY, RTLD_LAZY | RTLD_GLOBAL) == nullptr) {
    fail("{} (is the MPI of this build installed, and in LD_LIBRARY_PATH?)", dlerror());
  }
  require((dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world") != nullptr) == kBuiltForOpenMpi,
          "this process has another MPI than the {} that seamoon was built for: build it again",
          SEAMOON_MPI_LIBRARY);
  return true;
}

// MPI ends the job at an error unless it is told otherwise, so the caller's handler is set aside.
MPI_Comm duplicate(MPI_Comm callers) {
  MPI_Errhandler theirs{};
  SEAMOON_MPI(MPI_Comm_get_errhandler, callers, &theirs);
  SEAMOON_MPI(MPI_Comm_set_errhandler, callers, MPI_ERRORS_RETURN);
  MPI_Comm copy{};  // which inherits the handler
  const int status = SEAMOON_MPI_FUNCTION(MPI_Comm_dup)(callers, &copy);
  SEAMOON_MPI(MPI_Comm_set_errhandler, callers, theirs);
  SEAMOON_MPI(MPI_Errhandler_free, &theirs);
  check_mpi(status, "MPI_Comm_dup");
  return copy;
}

void require_a_thread_that_may_call() {
  int level = 0, is_main = 0;
  SEAMOON_MPI(MPI_Query_thread, &level);
  SEAMOON_MPI(MPI_Is_thread_main, &is_main);
  require(is_main != 0 || level >= MPI_THREAD_SERIALIZED,
          "only the thread that started MPI may use it: call from that one, or ask "
          "MPI_Init_thread for MPI_THREAD_SERIALIZED");
}

class MpiTransport final : public Ranks::Transport {
 public:
  explicit MpiTransport(MPI_Comm callers) : group_(duplicate(callers)) {
    SEAMOON_MPI(MPI_Comm_rank, group_, &place_.rank);
    SEAMOON_MPI(MPI_Comm_size, group_, &place_.count);
    MPI_Comm node{};
    SEAMOON_MPI(MPI_Comm_split_type, group_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    SEAMOON_MPI(MPI_Comm_rank, node, &place_.local_rank);
    SEAMOON_MPI(MPI_Allreduce, &place_.rank, &place_.node, 1, MPI_INT, MPI_MIN, node);
    SEAMOON_MPI(MPI_Comm_free, &node);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;
  ~MpiTransport() override {
    int finalised = 0;
    finalised_(&finalised);
    if (finalised == 0) free_(&group_);
  }

  [[nodiscard]] Ranks::Place place() const { return place_; }

  void sum(std::span<float> values) override { reduce(values, MPI_FLOAT, MPI_SUM); }
  void sum(std::span<double> values) override { reduce(values, MPI_DOUBLE, MPI_SUM); }
  void least(std::span<std::int64_t> values) override { reduce(values, MPI_INT64_T, MPI_MIN); }

  void gather(std::string_view bytes, std::span<const int> sizes, std::span<const int> starts,
              char* all) override {
    SEAMOON_MPI(MPI_Allgatherv, bytes.data(), sizes[place_.rank], MPI_BYTE, all, sizes.data(),
                starts.data(), MPI_BYTE, group_);
  }

 private:
  template <class Value>
  void reduce(std::span<Value> values, MPI_Datatype type, MPI_Op operation) {
    require(values.size() <= INT_MAX, "the ranks cannot sum {} values at once", values.size());
    SEAMOON_MPI(MPI_Allreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type,
                operation, group_);
  }

  // Looked up here, since a destructor must not throw.
  int (*finalised_)(int*) = SEAMOON_MPI_FUNCTION(MPI_Finalized);
  int (*free_)(MPI_Comm*) = SEAMOON_MPI_FUNCTION(MPI_Comm_free);
  MPI_Comm group_;
  Ranks::Place place_;
};

}  // namespace

void* mpi_symbol(const char* name) {
  [[maybe_unused]] static const bool loaded = load_mpi();
  // Not through the library's handle: a program may hold the only live copy of a variable.
  void* address = dlsym(RTLD_DEFAULT, name);
  require(address != nullptr, "{} has no symbol {}", SEAMOON_MPI_LIBRARY, name);
  return address;
}

void check_mpi(int status, const char* function) {
  if (status == MPI_SUCCESS) return;
  std::string reason(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  SEAMOON_MPI_FUNCTION(MPI_Error_string)(status, reason.data(), &length);
  fail("{} failed: {}", function, reason.substr(0, length));
}

Ranks mpi_ranks(int communicator) {
  int initialised = 0, finalised = 0;
  SEAMOON_MPI(MPI_Initialized, &initialised);
  SEAMOON_MPI(MPI_Finalized, &finalised);
  require(initialised != 0 && finalised == 0,
          "a communicator can be used only between MPI_Init and MPI_Finalize");
  require_a_thread_that_may_call();
  const auto callers = SEAMOON_MPI_CONVERT(MPI_Comm_f2c)(communicator);
  require(callers != MPI_Comm{} && callers != MPI_COMM_NULL,
          "{} is not the Fortran handle of a communicator", communicator);
  int has_two_groups = 0;
  SEAMOON_MPI(MPI_Comm_test_inter, callers, &has_two_groups);
  require(has_two_groups == 0, "an intercommunicator cannot be used: pass MPI_Intercomm_merge's");
  const auto transport = std::make_shared<MpiTransport>(callers);
  return {transport->place(), transport};
}

}  // namespace seamoon

#else

seamoon::Ranks seamoon::mpi_ranks(int /*communicator*/) { fail("this build has no MPI"); }

#endif
