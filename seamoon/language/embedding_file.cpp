#include "seamoon/language/embedding_file.h"

#include <unordered_map>

#include "engine/io/array_formats.h"
#include "engine/io/hdf5.h"
#include "engine/io/npy.h"
#include "engine/io/text.h"
#include "seamoon/data/file_stems.h"
#include "seamoon/data/sample_file_name.h"
#include "seamoon/language/embedding_layouts.h"

namespace seamoon {
namespace {

// How an entry's name relates to a protein's; the closest first.
enum class Match : std::uint8_t { exact, safe_stem, underscored, source_file, accession, unnamed };

struct Claim {
  std::string protein;  // empty if several have an equal claim
  Match match;
};

// As the scripts of ProstT5 and ProtTrans make keys of headers.
std::string underscored(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '/' || c == '.'; }, '_');
  return text;
}

// The names that a file may have for each protein.
class Aliases {
 public:
  Aliases(const std::vector<Protein>& proteins, const Renamings& earlier) {
    std::vector<std::string> names(proteins.size());
    std::ranges::transform(proteins, names.begin(), &Protein::name);
    const std::vector<std::string> stems = file_stems(names, earlier);
    for (std::size_t i = 0; i < proteins.size(); ++i) {
      const std::string& name = names[i];
      for (const std::string& text : {name, proteins[i].header}) {
        add(text, {name, Match::exact});
        add(underscored(text), {name, Match::underscored});
      }
      add(stems[i], {name, Match::safe_stem});
      if (const auto& chain = proteins[i].structure; chain && !chain->id.empty()) {
        add(name.substr(0, name.rfind('_' + chain->id)), {name, Match::source_file});
      }
      if (name.starts_with("sp|") || name.starts_with("tr|")) {
        add(name.substr(3, name.find('|', 3) - 3), {name, Match::accession});
      }
    }
  }

  // By the whole key, or else by its first word.
  [[nodiscard]] std::optional<Claim> find(const std::string& key) const {
    auto found = claims_.find(key);
    if (found == claims_.end()) found = claims_.find(key.substr(0, key.find_first_of(" \t")));
    if (found == claims_.end() || found->second.protein.empty()) return std::nullopt;
    return found->second;
  }

 private:
  void add(const std::string& alias, const Claim& claim) {
    if (alias.empty()) return;
    Claim& held = claims_.emplace(alias, claim).first->second;
    if (claim.match < held.match) held = claim;
    if (claim.match == held.match && claim.protein != held.protein) held.protein.clear();
  }

  std::unordered_map<std::string, Claim> claims_;
};

bool may_hold_embeddings(const Path& file) {
  return is_hdf5(file) || is_npy(file) || find_tensor_format(file);
}

TensorFile read_tensors(const Path& file) {
  return is_npy(file) ? TensorFile{{{"", read_npy(file)}}} : read_tensor_file(file);
}

// ProtT5 is as wide as ProstT5, so only names can reveal it. UniProt publishes ProtT5's embeddings
// as `per-residue.h5`, by accession, where ProstT5's script keeps the whole header.
std::string model_by_names(const Path& file, Match match, const EmbeddingNeeds& needs) {
  std::string stem = lower_case(file.stem().string());
  const bool from_uniprot = is_hdf5(file) && (stem == "per-residue" || match == Match::accession);
  std::erase_if(stem, [](char c) { return c == '_' || c == '-'; });
  const bool says_so = stem.find("prott5") != stem.npos && stem.find("prostt5") == stem.npos;
  if (needs.model != "ProstT5" || !(from_uniprot || says_so)) return name_and_model(file).model;
  return from_uniprot ? "ProtT5, to judge by UniProt's layout"
                      : "ProtT5, to judge by its file's name";
}

}  // namespace

class EmbeddingFile::Index {
 public:
  struct Entry {
    Path file;
    std::string key;  // empty where the file is about one protein
    Match match;
    std::function<FoundEmbedding()> load;
    std::string rival{};  // another entry that is as good a match
  };

  Index(const Path& path, const std::vector<Protein>& proteins, std::string model)
      : path_(path), aliases_(proteins, read_renamings(path)), model_(std::move(model)) {
    std::error_code unreadable;
    if (is_directory(path, unreadable)) {
      add_folder();
      return;
    }
    require(may_hold_embeddings(path),
            "{}: expected embeddings in a folder, or in a .h5, .npy, .pt or .safetensors file",
            path.string());
    if (proteins.size() == 1) lone_protein_ = proteins.front().name;
    add_content(path);
  }

  [[nodiscard]] const Entry& entry_of(const std::string& protein) const {
    const auto found = entries_.find(protein);
    if (found == entries_.end()) {
      fail("{}: '{}': there is no embedding that can only be this protein's{}", path_.string(),
           excerpt(protein), first_failure_.empty() ? "" : " (" + first_failure_ + ")");
    }
    const Entry& entry = found->second;
    require(entry.rival.empty(), "{}: '{}': its embedding could also be {}", place_of(entry),
            excerpt(protein), entry.rival);
    return entry;
  }

  static std::string place_of(const Entry& entry) {
    return entry.file.string() + (entry.key.empty() ? "" : '[' + excerpt(entry.key) + ']');
  }

 private:
  // A proteome's files are not opened until they are needed.
  void add_folder() {
    std::vector<Path> files = files_in(path_);
    std::erase_if(files, std::not_fn(may_hold_embeddings));
    require(!files.empty(), "{}: the folder has no .h5, .npy, .pt or .safetensors file",
            path_.string());
    for (const Path& file : files) {
      try {
        const auto claim = aliases_.find(name_and_model(file).name);
        claim && !is_hdf5(file) ? add_whole(file, *claim) : add_content(file);
      } catch (const Error& error) {
        if (first_failure_.empty()) first_failure_ = error.what();
      }
    }
  }

  void add_content(const Path& file) {
    const auto claim = aliases_.find(name_and_model(file).name);
    if (is_hdf5(file)) {
      const Hdf5File content(file);
      const auto keys = about(file.string(), [&] { return content.names(); });
      // A folder may have more files than can be open at once, but a long list is slow to reopen.
      constexpr std::size_t kLongList = 1000;
      const auto kept = keys.size() > kLongList ? std::make_shared<Hdf5File>(content) : nullptr;
      for (const std::string& key : keys) {
        const bool is_unnamed = keys.size() == 1 && key.starts_with("emb");
        const auto owner = is_unnamed && claim ? claim : claim_of(key, is_unnamed);
        if (!owner) continue;
        add(*owner, file, key,
            [=] { return FoundEmbedding{(kept ? *kept : Hdf5File(file)).read(key)}; });
      }
      return;
    }
    TensorFile content = read_tensors(file);
    bool has_named_tensors = false;
    for (const auto& [key, tensor] : content.tensors) {
      const auto owner = aliases_.find(key);
      if (!owner) continue;
      add(*owner, file, key,
          [found = FoundEmbedding{tensor, content.metadata["emb_model"]}] { return found; });
      has_named_tensors = true;
    }
    if (has_named_tensors) return;
    // A sample has its sequence to be checked by, but fair-esm's label is all that there is.
    const std::string& label = content.metadata["label"];
    const bool is_unnamed = label.empty() && (content.tensors.size() != 1 || is_generic(content));
    if (const auto owner = claim && label.empty() ? claim : claim_of(label, is_unnamed)) {
      add_whole(file, *owner);
    }
  }

  // Whether a file's only tensor is named for what it is, and not after some other protein.
  static bool is_generic(const TensorFile& content) {
    const std::string& key = content.tensors.begin()->first;
    return key.empty() || key == "value" || key.starts_with("emb") || key == "last_hidden_state" ||
           key.find("representations.") != key.npos;
  }

  [[nodiscard]] std::optional<Claim> claim_of(const std::string& key, bool is_unnamed) const {
    if (is_unnamed && !lone_protein_.empty()) return Claim{lone_protein_, Match::unnamed};
    return aliases_.find(key);
  }

  void add_whole(const Path& file, const Claim& claim) {
    add(claim, file, "", [file] { return embedding_in(read_tensors(file)); });
  }

  void add(const Claim& claim, const Path& file, const std::string& key,
           std::function<FoundEmbedding()> load) {
    const Entry entry{file, key, claim.match, std::move(load)};
    const auto [held, is_new] = entries_.emplace(claim.protein, entry);
    if (is_new) return;
    // A folder of samples may have each protein for several models, and in both formats.
    const auto rank = [&](const Entry& one) {
      const std::string model = name_and_model(one.file).model;
      return std::tuple(!model.empty() && model != model_, one.match,
                        !model.empty() && one.file.extension() != ".safetensors");
    };
    if (rank(entry) == rank(held->second)) held->second.rival = place_of(entry);
    if (rank(entry) < rank(held->second)) held->second = entry;
  }

  Path path_;
  Aliases aliases_;
  std::string model_, lone_protein_;
  std::string first_failure_;  // among a folder's files
  std::unordered_map<std::string, Entry> entries_;
};

EmbeddingFile::EmbeddingFile(const Path& path, const std::vector<Protein>& proteins,
                             EmbeddingNeeds needs)
    : index_(std::make_unique<Index>(path, proteins, needs.model)), needs_(std::move(needs)) {}

EmbeddingFile::~EmbeddingFile() = default;

StoredEmbedding EmbeddingFile::of(const Protein& protein) const {
  const Index::Entry& entry = index_->entry_of(protein.name);
  return about(fmt::format("{}: '{}'", Index::place_of(entry), excerpt(protein.name)), [&] {
    FoundEmbedding found = entry.load();
    if (found.model.empty()) found.model = model_by_names(entry.file, entry.match, needs_);
    return completed(found, protein, needs_);
  });
}

}  // namespace seamoon
