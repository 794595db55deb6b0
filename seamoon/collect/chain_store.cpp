#include "seamoon/collect/chain_store.h"

#include <cstring>
#include <map>
#include <mutex>
#include <tuple>

#include "engine/io/text.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/collect/member.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/proteins/contacts.h"
#include "seamoon/proteins/formats.h"

namespace seamoon {
namespace {

// What is missing between two resolved stretches, which `count` residues separate by number.
std::string missing_letters(std::string_view declared, std::string_view before,
                            std::string_view after, std::int64_t count) {
  constexpr std::size_t kFlank = 8, kTellingFlank = 5;
  before.remove_prefix(before.size() - std::min(before.size(), kFlank));
  after = after.substr(0, kFlank);
  constexpr std::size_t kNone = std::string_view::npos;
  for (auto at = declared.find(before); at != kNone && count > 0;
       at = declared.find(before, at + 1)) {
    const std::string_view rest = declared.substr(at + before.size());
    if (count < std::ssize(rest) && rest.substr(count).starts_with(after)) {
      return std::string(rest.substr(0, count));
    }
  }
  // The numbering may be another protein's, or may have closed the gap.
  if (const auto at = declared.find(before);
      at != kNone && std::min(before.size(), after.size()) >= kTellingFlank) {
    const std::string_view rest = declared.substr(at + before.size());
    if (rest.find(after) != kNone) return std::string(rest.substr(0, rest.find(after)));
  }
  constexpr std::int64_t kLongestUnknown = 100;  // beyond it, a second numbering is likelier
  return std::string(count > 0 && count <= kLongestUnknown ? count : 0, 'X');
}

// Safe in a path, and without the underscore that separates the halves of a collection's name.
std::string name_part(std::string_view text, std::size_t longest) {
  std::string part(text.substr(0, longest));
  for (char& c : part) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (!plain) c = &c == part.data() ? 'X' : '-';
  }
  return part;
}

// An entry id that several files share, as a simulation's frames do, tells them apart no better
// than none, and gives way to the file's name. `entries` has each file's.
void give_names(std::vector<ChainStore::Record>& records, const std::vector<Path>& files,
                const std::vector<std::string>& entries) {
  constexpr std::size_t kLongestEntry = 70, kLongestChain = 10;
  std::map<std::string, int> entry_uses, name_uses;
  for (const std::string& entry : entries) ++entry_uses[entry];
  for (ChainStore::Record& record : records) {
    const std::string& entry = entries[record.file];
    const bool telling = !entry.empty() && entry != "XXXX" && entry_uses[entry] == 1;
    const std::string start =
        name_part(telling ? entry : upper_case(stem_of(files[record.file])), kLongestEntry);
    const std::string end = name_part(record.chain, kLongestChain), plain = start + end;
    record.name = plain;
    while (!name_uses.emplace(record.name, 1).second) {
      record.name = fmt::format("{}-{}{}", start, ++name_uses[plain], end);
    }
  }
}

// In a file's piece of the journal, each chain has these sizes, and then the four parts in turn.
struct ChainSizes {
  std::size_t entry, chain, letters, residues;
};

std::string packed_chains(const Path& file, std::vector<std::string>& failures) {
  ProteinRecords read = read_proteins({file});
  failures = std::move(read.failures);
  std::string piece;
  for (const Protein& protein : read.proteins) {
    if (!protein.structure) {
      failures.push_back(file.string() + ": it holds sequences, and no structure");
      break;
    }
    const Chain& chain = *protein.structure;
    const auto [letters, positions] = spell_out(protein);
    const ChainSizes sizes{chain.entry.size(), chain.id.size(), letters.size(), positions.size()};
    piece.append(reinterpret_cast<const char*>(&sizes), sizeof(sizes));
    piece.append(upper_case(chain.entry)).append(chain.id).append(letters);
    piece.append(reinterpret_cast<const char*>(positions.data()), flat(positions).size_bytes());
  }
  return piece;
}

}  // namespace

SpeltChain spell_out(const Protein& protein) {
  if (!protein.structure) fail("{} has no structure", excerpt(protein.name));
  const std::vector<Residue>& residues = protein.structure->residues;
  const auto follows = [&](std::size_t i) {
    return are_bonded(residues[i - 1].position, residues[i].position);
  };
  const std::string_view sequence = protein.sequence;
  std::string known;  // the letters so far, as capitals
  SpeltChain chain;
  for (std::size_t i = 0; i < residues.size(); ++i) {
    if (i > 0 && !follows(i)) {
      std::size_t end = i + 1;
      while (end < residues.size() && follows(end)) ++end;
      const std::string missing =
          missing_letters(protein.structure->declared_sequence, known, sequence.substr(i, end - i),
                          std::int64_t{residues[i].number} - residues[i - 1].number - 1);
      known += missing;
      chain.letters += lower_case(missing);
    }
    known += sequence[i];
    chain.letters += sequence[i];
    if (kAminoAcids.find(sequence[i]) != std::string_view::npos) {
      chain.positions.push_back(residues[i].position);
    }
  }
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (kAminoAcids.find(known[i]) == std::string_view::npos) chain.letters[i] = 'x';
  }
  return chain;
}

ChainStore::ChainStore(const std::vector<Path>& files, Journal& journal, int threads,
                       const std::function<void(bool is_kept)>& on_file)
    : journal_(journal) {
  std::mutex mutex;
  std::vector<std::string> entries(files.size());
  std::map<std::size_t, std::vector<std::string>> failures;
  kernels::cpu::parallel_for(threads, std::ssize(files), [&](std::size_t file, int /*thread*/) {
    const std::string stamp = file_stamp(files[file]);
    const auto kept = stamp.empty() ? std::nullopt : journal.find(stamp);
    std::vector<std::string> failed;
    const std::string piece = kept ? journal.read(*kept) : packed_chains(files[file], failed);
    // A file with a failure is read by every run, which must list it.
    const Journal::Place place = kept ? *kept : journal.add(failed.empty() ? stamp : "", piece);
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < piece.size();) {
      ChainSizes sizes{};
      std::memcpy(&sizes, &piece[at], sizeof(sizes));
      const std::size_t entry = at + sizeof(sizes), chain = entry + sizes.entry,
                        letters = chain + sizes.chain;
      entries[file] = piece.substr(entry, sizes.entry);
      records_.push_back({"", file, piece.substr(chain, sizes.chain), place.offset + letters,
                          sizes.letters, sizes.residues});
      at = letters + sizes.letters + sizes.residues * sizeof(Vector3);
    }
    if (!failed.empty()) failures[file] = std::move(failed);
    on_file(kept.has_value());
  });
  for (const auto& [file, messages] : failures) {
    failures_.insert(failures_.end(), messages.begin(), messages.end());
  }
  std::ranges::sort(records_, {}, [&](const Record& record) {
    return std::tie(files[record.file], record.offset);
  });
  give_names(records_, files, entries);
  std::ranges::sort(records_, {}, &Record::name);
}

std::string ChainStore::letters_of(const Record& record) const {
  return journal_.read({record.offset, record.letters});
}

VectorField ChainStore::positions_of(const Record& record) const {
  VectorField positions(record.residues);
  const std::string bytes =
      journal_.read({record.offset + record.letters, flat(positions).size_bytes()});
  std::ranges::copy(bytes, reinterpret_cast<char*>(positions.data()));
  return positions;
}

std::string ChainStore::fingerprint_of(const Record& record) const {
  return fingerprint(
      journal_.read({record.offset, record.letters + record.residues * sizeof(Vector3)}));
}

}  // namespace seamoon
