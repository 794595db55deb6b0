#include "seamoon/hub/http.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "kernels/error.h"

namespace seamoon::hub {

std::string Response::problem() const {
  if (!failure.empty()) return failure;
  return fmt::format(
      "the server answered with status {}{}", status,
      wait > 0 ? fmt::format(", and asks to be left for {} s", wait.value_or(0)) : "");
}

Response Client::request(const std::string& url, std::int64_t first_byte, const Receiver& receive) {
  constexpr std::array<long, 6> kBusy{408, 429, 500, 502, 503, 504};
  constexpr int kMostRetries = 4;
  std::int64_t patience = 600;  // seconds
  for (int retries = 0;; ++retries) {
    Response response = request_once(url, first_byte, receive);
    const bool is_busy = response.failure.empty() && std::ranges::count(kBusy, response.status) > 0;
    const std::int64_t seconds = response.wait.value_or(1U << static_cast<unsigned>(retries));
    if (!is_busy || retries == kMostRetries || seconds > patience) return response;
    if (waiting_) waiting_(response.status, seconds);
    std::this_thread::sleep_for(std::chrono::seconds(seconds));
    patience -= seconds;
  }
}

}  // namespace seamoon::hub

#ifdef SEAMOON_CURL_LIBRARY

#include <curl/curl.h>

#include <exception>
#include <memory>

#include "engine/io/broken_pipes.h"
#include "engine/io/text.h"
#include "kernels/shared_library.h"
#include "seamoon/hub/environment.h"

namespace seamoon::hub {
namespace {

struct Curl : SharedLibrary {
  SEAMOON_SYMBOL(curl_global_init);
  SEAMOON_SYMBOL(curl_easy_init);
  SEAMOON_SYMBOL(curl_easy_cleanup);
  SEAMOON_SYMBOL(curl_easy_reset);
  SEAMOON_SYMBOL(curl_easy_setopt);
  SEAMOON_SYMBOL(curl_easy_getinfo);
  SEAMOON_SYMBOL(curl_easy_perform);
  SEAMOON_SYMBOL(curl_easy_strerror);

  Curl() : SharedLibrary(SEAMOON_CURL_LIBRARY) {
    require(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK, "libcurl cannot start");
  }
};

struct Transfer {
  const Receiver& receive;
  Response response{};
  std::exception_ptr thrown{};  // kept from passing through libcurl
};

std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {  // each redirect starts a new response
    transfer->response = {parse_number<long>(line.substr(line.find(' ') + 1, 3)).value_or(0)};
  } else if (const std::size_t colon = line.find(':'); colon != line.npos) {
    transfer->response.headers[lower_case(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  return size;
}

std::size_t take_content(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  try {
    if (transfer->response.has_content()) transfer->receive(transfer->response, {data, size});
    return size;
  } catch (...) {
    transfer->thrown = std::current_exception();
    return 0;
  }
}

// Hugging Face sends `RateLimit: "name";r=REQUESTS_LEFT;t=SECONDS`, and may send no Retry-After.
std::optional<std::int64_t> seconds_until_new_quota(const Response& response) {
  constexpr std::string_view kUsedUp = ";r=0;t=";
  std::string limit = response.header("ratelimit");
  std::erase(limit, ' ');
  const std::size_t at = limit.find(kUsedUp);
  if (response.status != 429 || at == limit.npos) return std::nullopt;
  limit.erase(0, at + kUsedUp.size());
  const auto seconds = parse_number<int>(limit.substr(0, limit.find_first_not_of("0123456789")));
  return seconds ? std::optional(*seconds + std::int64_t{1}) : std::nullopt;  // it is rounded
}

}  // namespace

Response Client::request_once(const std::string& url, std::int64_t first_byte,
                              const Receiver& receive) {
  constexpr long kConnectSeconds = 20, kSilentSeconds = 60;
  static const Curl curl;
  const BrokenPipesIgnored ignored;  // CURLOPT_NOSIGNAL leaves them to the caller
  if (!handle_) {
    handle_.reset(curl.curl_easy_init(), [](CURL* used) {
      const BrokenPipesIgnored while_closing;
      curl.curl_easy_cleanup(used);
    });
  }
  require(handle_ != nullptr, "libcurl cannot start");
  // The handle outlives the buffers that its options point to.
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(handle_.get(), curl.curl_easy_reset);
  const auto set = [&](CURLoption option, auto value) {
    require(curl.curl_easy_setopt(handle.get(), option, value) == CURLE_OK,
            "libcurl refuses its option {}", static_cast<int>(option));
  };
  Transfer transfer{receive};
  std::array<char, CURL_ERROR_SIZE> reason{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_USERAGENT, "seamoon/" SEAMOON_VERSION);
  set(receive ? CURLOPT_FOLLOWLOCATION : CURLOPT_NOBODY, 1L);
  set(CURLOPT_ACCEPT_ENCODING, "identity");  // sizes and ranges must be the file's own
  set(CURLOPT_MAXREDIRS, long{kMostRedirects});
  if (first_byte > 0) set(CURLOPT_RANGE, fmt::format("{}-", first_byte).c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  const std::string authorities = first_variable({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
  if (!authorities.empty()) set(CURLOPT_CAINFO, authorities.c_str());
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_HEADERFUNCTION, take_header);
  set(CURLOPT_HEADERDATA, &transfer);
  set(CURLOPT_WRITEFUNCTION, take_content);
  set(CURLOPT_WRITEDATA, &transfer);

  const CURLcode result = curl.curl_easy_perform(handle.get());
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);
  if (result != CURLE_OK) {
    transfer.response.failure = reason[0] != 0 ? reason.data() : curl.curl_easy_strerror(result);
  }
  const char* redirect = nullptr;
  curl.curl_easy_getinfo(handle.get(), CURLINFO_REDIRECT_URL, &redirect);
  if (redirect != nullptr) transfer.response.redirect = redirect;
  transfer.response.wait = seconds_until_new_quota(transfer.response);
  if (!transfer.response.wait && transfer.response.headers.contains("retry-after")) {
    curl_off_t seconds = 0;  // the header may be a date
    curl.curl_easy_getinfo(handle.get(), CURLINFO_RETRY_AFTER, &seconds);
    transfer.response.wait = std::max<curl_off_t>(seconds, 0);
  }
  return transfer.response;
}

}  // namespace seamoon::hub

#else

seamoon::hub::Response seamoon::hub::Client::request_once(const std::string&, std::int64_t,
                                                          const Receiver&) {
  fail("this seamoon was built without libcurl");
}

#endif
