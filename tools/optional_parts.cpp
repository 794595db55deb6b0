#include "tools/optional_parts.h"

#include "engine/io/process.h"
#include "kernels/shared_library.h"

// The build defines the names of the libraries that it has found.
#ifndef SEAMOON_CURL_LIBRARY
#define SEAMOON_CURL_LIBRARY ""
#endif
#ifndef SEAMOON_HDF5_LIBRARY
#define SEAMOON_HDF5_LIBRARY ""
#endif
#ifndef SEAMOON_MPI_LIBRARY
#define SEAMOON_MPI_LIBRARY ""
#endif

namespace seamoon::tools {
namespace {

template <class Find>
void print_part(std::string_view title, const Find& find) {
  try {
    fmt::print("{}: {}\n", title, find());
  } catch (const Error& error) {
    fmt::print("{}: not available (optional): {}\n", title, error.what());
  }
}

void print_library(std::string_view title, const std::string& file) {
  print_part(title, [&] {
    require(!file.empty(), "it was left out of this build");
    return SharedLibrary(file).file();
  });
}

void print_program(std::string_view title, const Invocation& harmless) {
  print_part(title, [&] {
    const Process started(harmless);
    return harmless.program;
  });
}

}  // namespace

void print_optional_parts() {
  print_library("downloads", SEAMOON_CURL_LIBRARY);
  print_library("checksums", SEAMOON_CRYPTO_LIBRARY);
  print_library("HDF5 files", SEAMOON_HDF5_LIBRARY);
  print_library("drawing", SEAMOON_CAIRO_LIBRARY);
  print_library("PNG files", SEAMOON_PNG_LIBRARY);
  print_library("several ranks", SEAMOON_MPI_LIBRARY);
  print_program("clustering", {"mmseqs", {"version"}, "mmseqs2"});
  print_program("alignments", {"mafft", {"--version"}, "mafft"});
  print_program("movies", {"ffmpeg", {"-version"}, "ffmpeg"});
}

}  // namespace seamoon::tools
