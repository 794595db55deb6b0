#include "seamoon/hub/checksum.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <span>

#include "kernels/shared_library.h"

namespace seamoon::hub {
namespace {

constexpr std::size_t kGitDigits = 40, kSha256Digits = 64;

struct Crypto : SharedLibrary {
  SEAMOON_SYMBOL(EVP_MD_CTX_new);
  SEAMOON_SYMBOL(EVP_MD_CTX_free);
  SEAMOON_SYMBOL(EVP_DigestInit);
  SEAMOON_SYMBOL(EVP_DigestUpdate);
  SEAMOON_SYMBOL(EVP_DigestFinal);
  SEAMOON_SYMBOL(EVP_sha1);
  SEAMOON_SYMBOL(EVP_sha256);

  Crypto() : SharedLibrary(SEAMOON_CRYPTO_LIBRARY) {}
};

const Crypto& crypto() {
  static const Crypto library;
  return library;
}

std::string hash(const EVP_MD* method, std::string_view prefix, std::string_view content) {
  const std::shared_ptr<EVP_MD_CTX> state(crypto().EVP_MD_CTX_new(), crypto().EVP_MD_CTX_free);
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  require(crypto().EVP_DigestInit(state.get(), method) == 1 &&
              crypto().EVP_DigestUpdate(state.get(), prefix.data(), prefix.size()) == 1 &&
              crypto().EVP_DigestUpdate(state.get(), content.data(), content.size()) == 1 &&
              crypto().EVP_DigestFinal(state.get(), bytes.data(), &size) == 1,
          "OpenSSL cannot compute a digest");
  return fmt::format("{:02x}", fmt::join(std::span(bytes).first(size), ""));
}

}  // namespace

bool is_digest(std::string_view text) {
  return (text.size() == kGitDigits || text.size() == kSha256Digits) &&
         text.find_first_not_of("0123456789abcdef") == text.npos;
}

std::string git_object_id(std::string_view content) {
  return hash(crypto().EVP_sha1(), fmt::format("blob {}", content.size()) + '\0', content);
}

std::string sha256(std::string_view content) { return hash(crypto().EVP_sha256(), "", content); }

bool has_digest(std::string_view content, std::string_view digest) {
  return digest == (digest.size() == kGitDigits ? git_object_id(content) : sha256(content));
}

}  // namespace seamoon::hub
