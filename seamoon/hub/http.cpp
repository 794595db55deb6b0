#include "seamoon/hub/http.h"

#include "kernels/error.h"

#ifdef SEAMOON_CURL_LIBRARY

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>

#include "engine/io/text.h"
#include "kernels/shared_library.h"
#include "seamoon/hub/environment.h"

namespace seamoon::hub {
namespace {

struct Curl : SharedLibrary {
  SEAMOON_SYMBOL(curl_easy_init);
  SEAMOON_SYMBOL(curl_easy_cleanup);
  SEAMOON_SYMBOL(curl_easy_reset);
  SEAMOON_SYMBOL(curl_easy_setopt);
  SEAMOON_SYMBOL(curl_easy_getinfo);
  SEAMOON_SYMBOL(curl_easy_perform);
  SEAMOON_SYMBOL(curl_easy_strerror);

  Curl() : SharedLibrary(SEAMOON_CURL_LIBRARY) {}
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

}  // namespace

Response Client::request(const std::string& url, std::int64_t first_byte, const Receiver& receive) {
  constexpr long kConnectSeconds = 20, kSilentSeconds = 60;
  static const Curl curl;
  if (!handle_) handle_.reset(curl.curl_easy_init(), curl.curl_easy_cleanup);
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
  return transfer.response;
}

}  // namespace seamoon::hub

#else

seamoon::hub::Response seamoon::hub::Client::request(const std::string&, std::int64_t,
                                                     const Receiver&) {
  fail("this seamoon was built without libcurl");
}

#endif
