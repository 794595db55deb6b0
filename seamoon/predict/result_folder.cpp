#include "seamoon/predict/result_folder.h"

#include <fmt/ranges.h>

#include "engine/io/decimal.h"
#include "engine/io/text.h"
#include "seamoon/proteins/names.h"
#include "seamoon/proteins/orientation.h"
#include "seamoon/view/results_page.h"
#include "seamoon/view/viewer_files.h"

namespace seamoon {
namespace {

constexpr const char *kReceipts = ".receipts", *kPage = "index.html";

VectorField read_motion(const Path& path, std::size_t length) {
  const MappedFile file = map_file(path);
  std::string_view rest = file.bytes();
  VectorField motion(length);
  for (Vector3& displacement : motion) {
    for (double& value : displacement) {
      const auto end = std::ranges::find_if(rest, [](char c) { return c <= ' '; });
      const auto number = parse_number<double>({rest.begin(), end});
      if (!number || end == rest.end()) fail("{}: it changed during the run", path.string());
      value = *number;
      rest = {end + 1, rest.end()};
    }
  }
  return motion;
}

}  // namespace

ResultFolder::ResultFolder(const Path& folder, const std::vector<Protein>& proteins,
                           const std::string& command, const std::string& source,
                           bool torque_solutions)
    : folder_(folder),
      proteins_(proteins),
      torque_solutions_(torque_solutions),
      files_({.folder = folder, .names = names_of(proteins), .source = source}, command) {
  require_usable(folder, command);
}

void ResultFolder::require_usable(const Path& folder, const std::string& command) {
  make_directories(folder);
  const PendingFile shows_that_it_is_writable(folder / kPage);
  Ledger(folder, command).require_free(folder / kPage);
}

std::string ResultFolder::motion_file(std::size_t index, const std::string& label) const {
  return fmt::format("{}_mode_{}.txt", files_.stem(index), label);
}

Receipt ResultFolder::receipt_of(std::size_t index, const std::string& origin) const {
  const Protein& protein = proteins_[index];
  std::string all = fmt::format("{}\n{}\n", origin, protein.sequence);
  if (protein.structure) {
    all += fmt::format("{} {}\n", torque_solutions_, protein.structure->id);
    for (const auto& [position, name, number, insertion_code] : protein.structure->residues) {
      all += fmt::format("{} {} {}{}\n", fmt::join(position, " "), name, number, insertion_code);
    }
  }
  return {folder_ / kReceipts / files_.stem(index), folder_, all, ledger()};
}

bool ResultFolder::holds(std::size_t index, const std::string& origin) const {
  return receipt_of(index, origin).holds_all();
}

void ResultFolder::write(std::size_t index, const std::string& origin,
                         std::vector<VectorField> motions) const {
  const std::optional<Chain>& chain = proteins_[index].structure;
  const VectorField positions = chain ? positions_of(*chain) : VectorField{};
  std::vector<VectorField> torque_free;
  if (chain && torque_solutions_) torque_free = torque_free_motions(positions, motions);
  if (chain) motions = oriented_on(positions, motions);
  write_oriented(index, origin, motions, torque_free);
}

void ResultFolder::write_oriented(std::size_t index, const std::string& origin,
                                  const std::vector<VectorField>& motions,
                                  const std::vector<VectorField>& torque_free) const {
  const std::optional<Chain>& chain = proteins_[index].structure;
  std::vector<std::string> names, contents;
  const auto add = [&](const std::string& name, std::string_view content) {
    names.push_back(name);
    contents.emplace_back(content);
  };
  for (std::size_t k = 0; k < motions.size(); ++k) {
    add(motion_file(index, std::to_string(k)), decimal_rows(flat(motions[k]), 3));
  }
  for (std::size_t n = 0; n < torque_free.size(); ++n) {
    add(motion_file(index, oriented_label(n)), decimal_rows(flat(torque_free[n]), 3));
  }
  if (chain) write_viewer_files(files_.stem(index), *chain, motions, add);
  for (const std::string& name : names) ledger().require_free(folder_ / name);
  Receipt receipt = receipt_of(index, origin);
  receipt.discard();  // an earlier result may have files that this one lacks
  for (std::size_t n = 0; n < names.size(); ++n) receipt.write(names[n], std::move(contents[n]));
  receipt.commit();
}

void ResultFolder::finish(const std::vector<std::size_t>& done, int motions,
                          const std::string& model,
                          const std::vector<std::string>& failures) const {
  const auto motions_of = [&](std::size_t place) {
    std::vector<VectorField> fields(motions);
    for (int k = 0; k < motions; ++k) {
      fields[k] = read_motion(folder_ / motion_file(done[place], std::to_string(k)),
                              proteins_[done[place]].sequence.size());
    }
    return fields;
  };
  ResultsPage page{model, motions, {}, motions_of, failures};
  for (const std::size_t index : done) page.proteins.push_back(&proteins_[index]);
  ledger().write_with(folder_ / kPage, [&](const Path& path) { write_results_page(path, page); });
  files_.finish();
}

}  // namespace seamoon
