// HTTP through libcurl, which is optional and heeds the usual proxy variables.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace seamoon::hub {

inline constexpr int kMostRedirects = 10;

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers{};  // with names in lower case
  std::string redirect{};                        // the whole URL
  std::string failure{};                         // of the connection; empty if it ended well
  std::optional<std::int64_t> wait{};            // seconds that the server asks for

  // Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found != headers.end() ? found->second : "";
  }
  [[nodiscard]] bool has_content() const { return status == 200 || status == 206; }
  // Why the request was of no use.
  [[nodiscard]] std::string problem() const;
};

using Receiver = std::function<void(const Response& so_far, std::string_view bytes)>;
using Waiting = std::function<void(long status, std::int64_t seconds)>;

// Keeps its connections open from one request to the next. It asks a busy server again, a few times
// and when that says to.
class Client {
 public:
  // `waiting` is told before each such wait, and may be empty.
  explicit Client(Waiting waiting) : waiting_(std::move(waiting)) {}

  // Follows redirects, asks for the bytes from `first_byte` on, and passes on the content of a
  // successful response. Without a receiver it is a HEAD request, which follows none.
  Response request(const std::string& url, std::int64_t first_byte = 0,
                   const Receiver& receive = {});

 private:
  Response request_once(const std::string& url, std::int64_t first_byte, const Receiver& receive);

  Waiting waiting_;
  std::shared_ptr<void> handle_;
};

// For messages, which end up in logs: without any `user:password@`.
inline std::string without_login(std::string url) {
  const std::size_t host = url.find("://") == url.npos ? 0 : url.find("://") + 3;
  const std::size_t at = url.rfind('@', url.find('/', host));
  return at == url.npos ? url : url.erase(host, at + 1 - host);
}

}  // namespace seamoon::hub
