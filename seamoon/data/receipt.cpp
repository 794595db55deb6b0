#include "seamoon/data/receipt.h"

#include "engine/io/text.h"
#include "seamoon/data/fingerprint.h"

namespace seamoon {
namespace {

constexpr std::string_view kFormat = "receipt 1\n";

// A result folder may come from anyone, and its receipts name files to remove.
bool stays_below(const Path& name) {
  return name.is_relative() && std::ranges::find(name, Path("..")) == name.end();
}

}  // namespace

// The file has lines: the format; the fingerprint of the rest; the source's; each file's, with its
// name; an empty one. Then come the kept bytes. One of another format counts as none.
Receipt::Receipt(Path path, Path folder, std::string_view source, Ledger ledger)
    : path_(std::move(path)),
      folder_(std::move(folder)),
      ledger_(std::move(ledger)),
      source_(fingerprint(fmt::format("{}\n{}", SEAMOON_VERSION, source))) {
  std::error_code absent;
  if (!is_regular_file(path_, absent)) return;
  const MappedFile file = map_file(path_);
  if (!file.bytes().starts_with(kFormat)) return;
  const std::string_view bytes = file.bytes().substr(kFormat.size());
  const std::size_t end = bytes.find("\n\n");
  const std::vector<std::string_view> lines = lines_of(bytes.substr(0, end));
  if (end == bytes.npos || lines.size() < 2) return;
  if (fingerprint(bytes.substr(lines[0].size() + 1)) != lines[0]) return;
  for (const std::string_view line : std::span(lines).subspan(2)) {
    const std::size_t space = line.find(' ');
    const std::string name(line.substr(space + 1));
    if (stays_below(name)) fingerprints_[name] = line.substr(0, space);
  }
  stored_source_ = lines[1];
  has_old_files_ = !is_current();
  kept_ = bytes.substr(end + 2);
}

bool Receipt::holds(const std::string& name) const {
  std::error_code absent;
  const auto found = fingerprints_.find(name);
  return is_current() && found != fingerprints_.end() && is_regular_file(folder_ / name, absent) &&
         fingerprint(map_file(folder_ / name).bytes()) == found->second;
}

bool Receipt::holds_all() const {
  return is_current() &&
         std::ranges::all_of(fingerprints_, [&](const auto& file) { return holds(file.first); });
}

void Receipt::require_free(const std::vector<std::string>& names) const {
  for (const std::string& name : names) {
    if (!holds(name)) ledger_.require_free(folder_ / name);
  }
}

void Receipt::remove_files() {
  for (const auto& [name, print] : fingerprints_) ledger_.remove(folder_ / name);
  fingerprints_.clear();
  has_old_files_ = false;
}

void Receipt::discard() {
  remove_files();
  kept_.clear();
  stored_source_ = "none";
  std::error_code ignored;
  remove(path_, ignored);
}

Path Receipt::prepare(const std::string& name) {
  if (has_old_files_) remove_files();
  Path path = folder_ / name;
  make_directories(path.parent_path());
  return path;
}

void Receipt::write(const std::string& name, std::string content) {
  std::string print = fingerprint(content);
  ledger_.write(prepare(name), std::move(content));
  fingerprints_[name] = std::move(print);
}

void Receipt::write_with(const std::string& name, const std::function<void(const Path&)>& writer) {
  std::string print = ledger_.write_with(prepare(name), writer);
  fingerprints_[name] = std::move(print);
}

void Receipt::commit(std::string kept) {
  if (has_old_files_) remove_files();
  kept_ = std::move(kept);
  stored_source_ = source_;
  std::string rest = source_ + '\n';
  for (const auto& [name, print] : fingerprints_) rest += fmt::format("{} {}\n", print, name);
  rest += '\n' + kept_;
  make_directories(path_.parent_path());
  write_file(path_, fmt::format("{}{}\n{}", kFormat, fingerprint(rest), rest));
}

}  // namespace seamoon
