#include "seamoon/ember3d/serve/http.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "kernels/shared_library.h"

namespace seamoon::ember3d {

std::unique_ptr<HttpServer> start_http_server(int port, const HttpHandler& handler) {
  // The same place in a build folder as below an installation's prefix.
  static const std::string kModule =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() /
      "lib/seamoon/http.so";
  require(std::filesystem::exists(kModule),
          "{} is missing: serving needs a build with cpp-httplib, and that file beside bin/",
          kModule);
  static const auto start = SharedLibrary(kModule).find<decltype(&seamoon_start_http_server)>(
      "seamoon_start_http_server");
  std::unique_ptr<HttpServer> server(start(port, handler));
  if (!server) {
    const std::string reason = std::generic_category().message(errno);
    fail("cannot listen on port {}: {}", port, reason);
  }
  return server;
}

}  // namespace seamoon::ember3d
