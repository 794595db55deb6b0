// The CUDA back end, as seen from code that has none of CUDA's headers.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cuda/tiles.h"

namespace seamoon::kernels::cuda {

struct Options {
  int ordinal = 0;
  int threads = 1;                  // for the host's share of the work
  std::string convolution = "own";  // own, cudnn or cublas
  Tuning tuning{};                  // takes precedence for the shapes that it lists
};

struct LibraryStatus {
  std::string name;
  bool found;
  std::string detail;  // the file's name, or why it could not be loaded
};

// One call of a library, set up to be repeated on the back end's stream.
struct LibraryCall {
  std::string name;
  std::function<void()> run;
};

// Dense buffers of the shape's type and padded sizes: x [rows, in], filter [out, taps, in] and
// y [rows, out]. A pass writes one of them (y, x and the filter, in that order) from the other two.
struct ConvBuffers {
  std::byte *x, *filter, *y;
};

// Column-major 3 x 3 matrices, on the device: a = u diag(s) v^T, and a is overwritten.
struct SvdBuffers {
  int count;
  float *a, *u, *s, *v;
};

// One rank's place in a group of GPUs, whose work goes on the stream that joined it.
class Communicator {
 public:
  // It waits for the other ranks, and for every graph that holds a sum() to be destroyed.
  virtual ~Communicator() = default;
  // Queues a sum over the ranks, in place, of fp32 or fp64.
  virtual void sum(void* data, std::size_t count, DType dtype) = 0;
  // Makes the destructor wait for nothing.
  virtual void abandon() = 0;
};

class Gpu : public Backend {
 public:
  [[nodiscard]] virtual const Card& card() const = 0;
  // 16 bytes that are the same in every process, whichever cards each can see.
  [[nodiscard]] virtual std::string uuid() const = 0;
  // Another stream on this card, which follows another table.
  [[nodiscard]] virtual std::unique_ptr<Gpu> retuned(const Tuning& tuning) const = 0;
  // The first of a family of streams on this card that never wait for the whole of it, and together
  // allocate at most `most_bytes`, unless that is 0.
  [[nodiscard]] virtual std::unique_ptr<Gpu> as_guest(std::size_t most_bytes) const = 0;
  // The cudaStream_t.
  [[nodiscard]] virtual void* handle() const = 0;
  // What this stream is given from now on waits for what another cudaStream_t has been given so
  // far.
  virtual void follow(void* stream) = 0;
  // The other way round. The host waits in neither.
  virtual void lead(void* stream) = 0;
  // Whether an address is this card's and not the host's. Another card's is an Error.
  [[nodiscard]] virtual bool holds(const void* address) const = 0;

  // Loads each optional library, to say whether it is there.
  [[nodiscard]] virtual std::vector<LibraryStatus> libraries() const = 0;
  // What a Tuning may name for this kernel: the tiles that fit, and the libraries that are there.
  [[nodiscard]] virtual std::vector<std::string> candidates(Pass pass,
                                                            const ConvShape& shape) const = 0;
  // The candidate that this back end runs.
  [[nodiscard]] virtual std::string choice(Pass pass, const ConvShape& shape) const = 0;

  // Seconds that the card takes for what `work` queues, between two events.
  virtual double time(const std::function<void()>& work) = 0;
  // cuDNN with no staging and no epilogue, under each layout and algorithm that supports the shape.
  // Only for timing: the values mean what ConvBuffers says in the NHWC layout alone.
  virtual std::vector<LibraryCall> bare_cudnn(Pass pass, const ConvShape& shape,
                                              const ConvBuffers& buffers) = 0;
  // cuSOLVER's batched Jacobi SVD.
  virtual LibraryCall cusolver_svd(const SvdBuffers& buffers) = 0;

  // Loads NCCL. The first rank gets the name of a new group, which all then join at the same time.
  [[nodiscard]] virtual std::string prepare_group(bool is_first) const = 0;
  virtual std::unique_ptr<Communicator> join_group(const std::string& group, int rank,
                                                   int count) = 0;
};

namespace hardware {

// Whether there is a driver with a card, usable or not.
bool is_present();
// The cards that this process can see; 0 without a driver.
int card_count();
// An Error says why the card cannot be used.
std::unique_ptr<Gpu> open(const Options& options);

}  // namespace hardware

using hardware::card_count, hardware::is_present, hardware::open;

}  // namespace seamoon::kernels::cuda
