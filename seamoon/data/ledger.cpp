// `.seamoon/{command}/` holds lists. Each has its format's line, and a line for each file: its
// fingerprint, its source's and its name. A run adds a line to a hidden list of its own before the
// file gets its name, so a killed run leaves no file unlisted, and no two processes write to one
// list. Its end gives the list a visible name, and merges the visible ones.
#include "seamoon/data/ledger.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <set>

#include "kernels/error.h"
#include "seamoon/data/fingerprint.h"

namespace seamoon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormat = "ledger 1\n";

struct Entry {
  std::string print, source;

  auto operator<=>(const Entry&) const = default;
};

// By the files' names. A file that was replaced has an entry for each content that it has had.
using Entries = std::map<std::string, std::set<Entry>>;

std::string line_of(const Entry& entry, const std::string& name) {
  return fmt::format("{} {} {}\n", entry.print, entry.source, name);
}

// Adds the whole lines from `offset` on, and moves it past them. It stays 0 in a list of another
// format, whose files are thus the user's. False if the list is gone.
bool read_list(const Path& list, std::streamoff& offset, Entries& entries) {
  std::ifstream lines(list);
  lines.seekg(offset);
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    if (offset == 0 && line + '\n' != kFormat) break;
    offset += std::ssize(line) + 1;
    const std::size_t first = line.find(' '), second = line.find(' ', first + 1);
    if (second == line.npos) continue;
    entries[line.substr(second + 1)].insert(
        {line.substr(0, first), line.substr(first + 1, second - first - 1)});
  }
  std::error_code unreadable;
  return lines.is_open() || fs::symlink_status(list, unreadable).type() != fs::file_type::not_found;
}

// Process numbers repeat from node to node.
std::string unique_name() {
  static const std::uint64_t process = [] {
    std::random_device entropy;
    return std::uniform_int_distribution<std::uint64_t>{}(entropy);
  }();
  static std::atomic<std::uint64_t> counter = 0;
  return fmt::format("{:016x}-{}", process, counter++);
}

// Empty unless it is a readable, regular file: a link is someone's work, whatever it points to.
std::string print_of(const Path& path) {
  std::error_code absent;
  if (!is_regular_file(fs::symlink_status(path, absent))) return "";
  try {
    return fingerprint(map_file(path).bytes());
  } catch (const Error&) {  // another rank may just have removed it
    return "";
  }
}

// Whoever may write to the parent may write to it: /tmp and a group's folders have several users.
void make_like_its_parent(const Path& folder) {
  std::error_code ignored;
  if (exists(folder, ignored)) return;
  make_directories(folder);
  permissions(folder, status(folder / "..", ignored).permissions(), ignored);
}

}  // namespace

class Ledger::Book {
 public:
  Book(const Path& folder, const std::string& command, std::string_view source)
      : folder_(folder), lists_(folder / ".seamoon" / command), source_(fingerprint(source)) {}
  Book(const Book&) = delete;
  Book& operator=(const Book&) = delete;
  ~Book() {
    try {
      finish_own_list();
    } catch (const Error&) {  // the next run then takes the files for the user's, which is safe
      own_list_.reset();
    }
  }

  [[nodiscard]] std::string line_for(const Path& path, std::string print) const {
    return line_of({std::move(print), source_}, name_of(path));
  }

  void add_table(const Path& path) { tables_.push_back(path); }

  void remove(const Path& path) {
    std::error_code ignored;
    if (lists(path, print_of(path))) fs::remove(path, ignored);
  }

  void add(std::string_view lines) {
    std::call_once(tables_removed_, [&] {
      for (const Path& table : tables_) remove(table);
    });
    const std::scoped_lock lock(mutex_);
    if (!own_list_) {
      for (const Path& folder : {lists_.parent_path(), lists_}) make_like_its_parent(folder);
      own_list_.emplace(lists_ / unique_name()).append(kFormat);
    }
    own_list_->append(lines);
  }

  bool lists(const Path& path, const std::string& print) {
    if (print.empty()) return false;
    const std::string name = name_of(path);
    const std::scoped_lock lock(mutex_);
    const auto is_known = [&] {
      const auto found = known_.find(name);
      return found != known_.end() && std::ranges::count(found->second, print, &Entry::print) > 0;
    };
    if (is_known()) return true;
    while (!read_new_lines()) continue;
    return is_known();
  }

  void finish_own_list() {
    const std::scoped_lock lock(mutex_);
    if (own_list_) own_list_->commit();
    own_list_.reset();
  }

  // The merged list is named after its content, so equal runs leave equal folders. Two runs may
  // merge at once: each removes only lists that it has copied. A hidden list is copied too, as a
  // killed run's files count, but it stays, as its run may be alive.
  std::string merge_lists() const {
    std::error_code ignored;
    if (!is_directory(lists_, ignored)) return {};
    std::vector<Path> finished;
    Entries entries;
    for (const auto& list : fs::directory_iterator(lists_, ignored)) {
      std::streamoff copied = 0;
      read_list(list.path(), copied, entries);
      const bool is_hidden = list.path().filename().native().starts_with('.');
      if (copied > 0 && !is_hidden) finished.push_back(list.path());
    }
    std::string merged(kFormat);
    std::vector<std::string> others;
    for (auto& [name, versions] : entries) {
      const std::optional<Entry> entry = present_entry(folder_ / name, std::move(versions));
      if (!entry) continue;
      merged += line_of(*entry, name);
      if (entry->source != source_) others.push_back(name);
    }
    const Path kept = lists_ / fingerprint(merged);
    if (print_of(kept) != kept.filename()) write_file(kept, merged);  // it may be another user's
    for (const Path& list : finished) {
      if (list != kept) fs::remove(list, ignored);
    }
    if (others.empty()) return {};
    return fmt::format("{} also has {} files from another model or other settings, such as {}",
                       folder_.string(), others.size(), others.front());
  }

 private:
  [[nodiscard]] std::string name_of(const Path& path) const {
    return path.lexically_relative(folder_).string();
  }

  // False if another run has merged a list meanwhile, into one that may not have been seen.
  bool read_new_lines() {
    std::error_code absent;
    bool is_complete = true;
    for (const auto& list : fs::directory_iterator(lists_, absent)) {
      is_complete &= read_list(list.path(), offsets_[list.path()], known_);
    }
    return is_complete;
  }

  // Reads the file only if its entries disagree on the content.
  [[nodiscard]] std::optional<Entry> present_entry(const Path& path,
                                                   std::set<Entry> versions) const {
    if (versions.begin()->print != versions.rbegin()->print) {
      std::erase_if(versions, [print = print_of(path)](auto& old) { return old.print != print; });
    }
    const auto ours = std::ranges::find(versions, source_, &Entry::source);
    if (ours != versions.end()) return *ours;
    std::error_code absent;
    if (versions.empty() || !exists(path, absent)) return std::nullopt;
    return *versions.begin();
  }

  Path folder_, lists_;
  std::string source_;
  std::vector<Path> tables_;
  std::once_flag tables_removed_;
  std::mutex mutex_;  // guards the rest
  std::optional<PendingFile> own_list_;
  Entries known_;
  std::map<Path, std::streamoff> offsets_;  // up to which each list is in `known_`
};

Ledger::Ledger(const Path& folder, const std::string& command, std::string_view source)
    : book_(std::make_shared<Book>(folder, command, source)) {}

// A power cut can leave a file empty, and nothing is lost with one.
void Ledger::require_free(const Path& path) const {
  std::error_code absent;
  if (!exists(fs::symlink_status(path, absent))) return;
  const std::string print = print_of(path);
  require(print == fingerprint("") || book_->lists(path, print),
          "{} is there already, and not as this command left it; move it, or choose another folder",
          path.string());
}

void Ledger::reserve_table(const Path& path) const {
  require_free(path);
  book_->add_table(path);
}

void Ledger::write(std::span<const File> files) const {
  std::deque<PendingFile> pending;
  std::string lines;
  for (const auto& [path, content] : files) {
    require_free(path);
    pending.emplace_back(path).append(content);
    lines += book_->line_for(path, fingerprint(content));
  }
  book_->add(lines);
  for (PendingFile& file : pending) file.commit();
}

void Ledger::write(const Path& path, std::string content) const {
  const File file{path, std::move(content)};
  write({&file, 1});
}

std::string Ledger::write_with(const Path& path,
                               const std::function<void(const Path&)>& writer) const {
  const Path hidden = Path(path).replace_filename(
      fmt::format(".seamoon-{}.tmp{}", unique_name(), path.extension().string()));
  std::error_code ignored;
  try {
    writer(hidden);
    return move_in(hidden, path);
  } catch (const Error& error) {
    fs::remove(hidden, ignored);
    std::string message = error.what();
    if (message.starts_with(hidden.string())) message.replace(0, hidden.native().size(), path);
    throw Error(message);
  }
}

std::string Ledger::move_in(const Path& finished, const Path& path) const {
  require_free(path);
  const MappedFile file = map_file(finished);
  std::string print = fingerprint(file.bytes());
  book_->add(book_->line_for(path, print));
  std::error_code failed;
  rename(finished, path, failed);
  // A subfolder may be a link to another disk, where renaming cannot reach.
  if (failed) write_file(path, file.bytes());
  return print;
}

void Ledger::remove(const Path& path) const { book_->remove(path); }

std::string Ledger::close(const Ranks& ranks) const {
  ranks.together([&] { book_->finish_own_list(); });
  std::string remark;
  ranks.on_first([&] { remark = book_->merge_lists(); });
  return remark;
}

}  // namespace seamoon
