// seamoon-embed MODEL DEVICE PRECISION THREADS OUT.safetensors SEQUENCE...
// Runs an encoder for bench/language.py, and prints its seconds and peak memory as JSON.

#include <sys/resource.h>

#include <cstdio>
#include <ctime>

#include "bench/measure.h"
#include "engine/io/safetensors.h"
#include "engine/open_device.h"
#include "seamoon/language/encoder.h"

int main(int argc, char** argv) {
  using namespace seamoon;
  try {
    require(argc > 6, "expected MODEL DEVICE PRECISION THREADS OUT.safetensors SEQUENCE...");
    const language::Encoder encoder(argv[1],
                                    open_device({.name = argv[2], .threads = std::stoi(argv[4])}),
                                    argv[3] == name_of(DType::bf16) ? DType::bf16 : DType::f32);
    const std::vector<std::string> sequences(argv + 6, argv + argc);
    std::vector<Tensor> results;
    const std::clock_t start = std::clock();
    const double seconds = bench::wall_seconds([&] { results = encoder.embed(sequences); });
    const double busy = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    TensorMap numbered;
    for (const Tensor& result : results) numbered.emplace(std::to_string(numbered.size()), result);
    write_safetensors(argv[5], {numbered});
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{{\"wall\": {}, \"processor\": {}, \"peak_bytes\": {}}}\n", seconds, busy,
               usage.ru_maxrss * 1024);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "seamoon-embed: %s\n", error.what());
    return 1;
  }
}
