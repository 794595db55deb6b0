#include "engine/io/json.h"

#include <set>

#include "engine/io/text.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

using Json = nlohmann::ordered_json;

// The parser says what it expected, which seldom tells a person what to change. It stopped at the
// first character of `rest`.
std::string_view likely_slip(std::string_view read, std::string_view rest, std::string_view words) {
  const auto says = [&](std::string_view part) { return words.find(part) != words.npos; };
  const auto meets = [&](auto... starts) { return (rest.starts_with(starts) || ...); };
  if (meets('}', ']') && trimmed(read).ends_with(','))
    return "remove the comma before this bracket";
  if (meets('\'', "“", "”", "„", "‘")) return "text needs straight double quotes";
  if (meets("True", "False")) return "write true and false in small letters";
  if (meets("\xC2\xA0")) return "it has a no-break space; type a plain one";
  if (says("after backslash") || says("must be followed by 4 hex digits"))
    return "write a path with / and not with \\";
  if (says("ill-formed UTF-8")) return "it is not UTF-8; save the file again as UTF-8 text";
  if (says("unexpected number literal; expected string") &&
      read.find_last_not_of("0123456789") == read.rfind(',')) {
    return "write a number with a decimal point, and no comma";
  }
  if (says("unexpected string literal; expected '}'") ||
      says("unexpected string literal; expected ']'")) {
    return "a comma is missing before this";
  }
  if (says("unexpected end of input")) return "it ends before its brackets are closed";
  return words.substr(words.find(": ") + 2, 200);  // after the position
}

[[noreturn]] void refuse(std::string_view text, const Json::parse_error& error) {
  const std::size_t at = std::clamp<std::size_t>(error.byte, 1, text.size()) - 1;
  const std::size_t line = lines_of(text.substr(0, at + 1)).size();
  fail("not valid JSON: line {}, '{}': {}", line, excerpt(trimmed(lines_of(text)[line - 1])),
       likely_slip(text.substr(0, at), text.substr(at), error.what()));
}

}  // namespace

Json parse_json(std::string_view text) {
  // An ordered object finds a key by scanning, and copying or printing one recurses.
  constexpr std::size_t kMostKilobytes = 256;
  constexpr int kDeepest = 8;
  require(!trimmed(text).empty(), "it is empty");
  require(text.size() <= kMostKilobytes << 10U, "it has over {} kB", kMostKilobytes);
  std::vector<std::set<std::string>> keys;  // of each open object
  const auto check = [&](int depth, Json::parse_event_t event, Json& parsed) {
    require(depth <= kDeepest, "the JSON nests too deeply");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      fail("{} is given twice", excerpt(parsed.dump()));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    refuse(text, error);
  } catch (const Json::out_of_range&) {
    fail("not valid JSON: a number is too large");
  }
}

}  // namespace seamoon
