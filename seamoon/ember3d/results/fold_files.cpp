#include "seamoon/ember3d/results/fold_files.h"

#include "engine/io/safetensors.h"
#include "engine/io/text.h"
#include "seamoon/ember3d/results/colours.h"
#include "seamoon/ember3d/results/formats.h"
#include "seamoon/evaluate/output.h"

namespace seamoon::ember3d {

Request Outputs::request() const {
  return {pdb || tensors, distributions || tensors  ? Pairwise::all
                          : image || distance_array ? Pairwise::distances
                                                    : Pairwise::none};
}

std::string pdb_name(const std::string& stem) { return "pdb/" + stem + ".pdb"; }

FoldFiles::FoldFiles(const Outputs& outputs, std::string sequence, const std::string& name,
                     const std::string& stem, const std::string& arrays)
    : sequence_(std::move(sequence)) {
  const auto add = [&](bool wanted, std::string file, std::string (*content)(const Folded&)) {
    if (!wanted) return;
    files_.push_back({std::move(file), [content](const Path& path, auto, const Folded& folded) {
                        write_file(path, content(folded));
                      }});
  };
  if (outputs.pdb) {
    files_.push_back({pdb_name(stem), [name](const Path& path, auto letters, const Folded& folded) {
                        write_file(path, pdb_text(letters, folded, name));
                      }});
  }
  add(outputs.image, "images/" + stem + ".png",
      [](const Folded& folded) { return to_png(distance_image(folded.distance_map)); });
  add(outputs.distance_array, arrays + '/' + stem + "_distances.npy", distances_npy);
  add(outputs.distributions, arrays + '/' + stem + ".npz", distributions_npz);
  if (outputs.tensors) {
    files_.push_back(
        {stem + ".safetensors", [](const Path& path, auto letters, const Folded& folded) {
           write_safetensors(path, all_tensors(letters, folded));
         }});
  }
}

std::vector<std::string> FoldFiles::names() const {
  std::vector<std::string> names(files_.size());
  std::ranges::transform(files_, names.begin(), &File::name);
  return names;
}

bool FoldFiles::are_held_by(const Receipt& receipt) const {
  return std::ranges::all_of(files_, [&](const File& file) { return receipt.holds(file.name); });
}

void FoldFiles::complete(Receipt& receipt, const Folded& folded) const {
  for (const File& file : files_) {
    if (receipt.holds(file.name)) continue;
    receipt.write_with(file.name, [&](const Path& path) { file.write(path, sequence_, folded); });
  }
}

std::vector<std::string> prepare_folder(const Path& folder, const std::vector<Protein>& proteins,
                                        const Ranks& ranks) {
  std::vector<std::string> names = names_of(proteins);
  const ProteinFiles files({.folder = folder, .names = names, .ranks = ranks}, "fold");
  const PendingFile shows_that_it_is_writable(folder / "results");
  files.finish();
  for (std::size_t index = 0; index < names.size(); ++index) names[index] = files.stem(index);
  return names;
}

void keep_foldable(ProteinRecords& records) {
  std::erase_if(records.proteins, [&](const Protein& protein) {
    try {
      check_letters(protein.sequence);
      return false;
    } catch (const Error& error) {
      records.failures.push_back(subject_of(protein) + ": " + error.what());
      return true;
    }
  });
}

}  // namespace seamoon::ember3d
