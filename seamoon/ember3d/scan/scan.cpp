#include "seamoon/ember3d/scan/scan.h"

#include <future>
#include <map>

#include "engine/io/stored.h"
#include "kernels/cpu/parallel.h"
#include "seamoon/data/fingerprint.h"
#include "seamoon/data/sharing.h"
#include "seamoon/ember3d/scan/movie.h"
#include "seamoon/ember3d/scan/variant.h"

namespace seamoon::ember3d {
namespace {

constexpr const char* kReceipts = ".receipts";
constexpr const char *kWildType = "wild-type", *kMatrix = "matrix", *kMovie = "movie";

// The scan of one protein. Each prediction has a receipt, which keeps its score and whatever its
// files and its frame are made from.
class Scan {
 public:
  Scan(const Job& job, const Source& source, const Ledger& ledger, const Protein& protein,
       const std::string& stem, bool makes_movie)
      : job_(job),
        source_(source),
        ledger_(ledger),
        protein_(protein),
        stem_(stem),
        folder_(job.folder / stem),
        length_(static_cast<int>(protein.sequence.size())),
        origin_(fmt::format("{}\n{}\n{}\n", source.origin, protein.name, protein.sequence)),
        needed_(makes_movie || job.outputs.pdb                    ? Kept::backbone
                : job.outputs.image || job.outputs.distance_array ? Kept::distances
                                                                  : Kept::score) {}

  // Collective. If it throws, it does on every rank.
  void run(const std::optional<MovieJob>& movie) {
    const Ranks& ranks = job_.ranks;
    std::string packed;
    ranks.on_first([&] {
      // A file in their way should be known now, not hours later.
      receipt(kMatrix).require_free(matrix_names());
      if (movie) receipt(kMovie).require_free(movie_names());
      packed = fold_wild_type();
    });
    wild_type_ = unpack(ranks.broadcast(packed), length_).folded;
    origin_ += fingerprint(bytes_of(wild_type_.distance_map));  // the scores depend on its rounding

    const std::vector<Mutation> mutations = all_mutations(protein_.sequence);
    std::vector<double> scores(mutations.size());
    ranks.together([&] {
      for (std::size_t n = ranks.rank(); n < mutations.size(); n += ranks.count()) {
        scores[n] = fold_mutant(std::span(mutations).subspan(n));
      }
      finish_writing();
    });
    ranks.sum(scores);
    ranks.on_first([&] {
      const MutationMatrix matrix(stem_, protein_.sequence, scores);
      write_matrix(matrix);
      if (movie) write_movie(*movie, matrix);
    });
  }

  [[nodiscard]] int reused() const { return reused_; }

 private:
  [[nodiscard]] Receipt receipt(const std::string& name, std::string_view more_source = {}) const {
    return {folder_ / kReceipts / name, folder_, origin_ + std::string(more_source), ledger_};
  }

  std::string fold_wild_type() {
    Receipt wild = receipt(kWildType);
    const FoldFiles files = files_of(protein_.sequence, "");
    wild.require_free(files.names());
    make_directories(folder_ / kReceipts);
    for (const char* part :
         {".", kReceipts, "pdb", "images", "distance_arrays", "distance_images"}) {
      remove_unfinished_files(folder_ / part);
    }
    const bool is_new = !wild.is_current();
    const Variant variant =
        is_new ? Variant{1, source_.fold(protein_.sequence, {})} : unpack(wild.kept(), length_);
    if (is_new) {  // another sequence's or model's mutants would pass for this one's
      for (const Path& old : files_in(folder_ / kReceipts)) {
        if (old.filename() != kWildType) receipt(old.filename()).discard();
      }
    }
    files.complete(wild, variant.folded);
    wild.commit(pack(variant, Kept::backbone));
    count(is_new);
    return wild.kept();
  }

  [[nodiscard]] std::string sequence_of(const Mutation& mutation) const {
    std::string sequence = protein_.sequence;
    sequence[mutation.position] = mutation.to;
    return sequence;
  }

  // The first of `rest`. This rank's next new mutants are folded along with it, and wait their
  // turn.
  Folded predict(std::span<const Mutation> rest) {
    const Request request{needed_ == Kept::backbone, Pairwise::distances};
    const std::string sequence = sequence_of(rest[0]);
    if (auto waiting = ahead_.extract(sequence)) return waiting.mapped();
    if (!source_.fold_group) return source_.fold(sequence, request);
    std::vector<std::string> group{sequence};
    const int size = source_.group_size(length_, request), step = job_.ranks.count();
    for (std::size_t n = step; n < rest.size() && std::ssize(group) < size; n += step) {
      if (kept_in(receipt(rest[n].label()).kept()) < needed_) group.push_back(sequence_of(rest[n]));
    }
    const std::vector<Folded> folded = source_.fold_group(group, request);
    for (std::size_t n = 1; n < group.size(); ++n) ahead_[group[n]] = folded[n];
    return folded[0];
  }

  // The first of `rest`.
  double fold_mutant(std::span<const Mutation> rest) {
    const Mutation& mutation = rest[0];
    const std::string sequence = sequence_of(mutation);
    const FoldFiles files = files_of(sequence, '_' + mutation.label());
    Receipt own = receipt(mutation.label());
    const bool is_new = kept_in(own.kept()) < needed_;
    if (!is_new && files.are_held_by(own)) {
      count(false);
      return score_in(own.kept());
    }
    Variant variant;
    if (is_new) {
      variant.folded = about(mutation.label(), [&] { return predict(rest); });
      variant.score = mutant_score(wild_type_.distance_map, variant.folded.distance_map);
    } else {
      variant = unpack(own.kept(), length_);
    }
    finish_writing();
    writing_ = std::async(std::launch::async, [=, kept = needed_]() mutable {
      if (is_new) own.discard();  // its files may be of a prediction that differs by rounding
      own.require_free(files.names());
      files.complete(own, variant.folded);
      own.commit(is_new ? pack(variant, kept) : own.kept());
    });
    count(is_new);
    return variant.score;
  }

  [[nodiscard]] FoldFiles files_of(const std::string& sequence, const std::string& ending) const {
    return {job_.outputs, sequence, protein_.name + ending, stem_ + ending, "distance_arrays"};
  }

  void count(bool computed) {
    reused_ += !computed;
    job_.progress(cost_of(length_), computed ? length_ : 0);
  }

  void finish_writing() {
    if (writing_.valid()) writing_.get();
  }

  [[nodiscard]] std::vector<std::string> matrix_names() const {
    return {stem_ + "_mutation_log.txt", stem_ + "_mutation_matrix.csv",
            stem_ + "_mutation_matrix.png"};
  }

  void write_matrix(const MutationMatrix& matrix) const {
    const std::vector<std::string> names = matrix_names();
    Receipt own = receipt(kMatrix);
    own.require_free(names);
    own.write(names[0], matrix.log());
    own.write(names[1], matrix.csv());
    own.write(names[2], to_png(matrix.picture()));
    own.commit();
  }

  // Each frame's distance plot, and last the movie.
  [[nodiscard]] std::vector<std::string> movie_names() const {
    std::vector<std::string> names;
    for (const Mutation& mutation : all_mutations(protein_.sequence)) {
      names.push_back(fmt::format("distance_images/{}_{}.png", stem_, mutation.label()));
    }
    names.push_back(stem_ + ".mp4");
    return names;
  }

  void write_movie(const MovieJob& movie, const MutationMatrix& matrix) const {
    const std::vector<Mutation>& mutations = matrix.mutations();
    const std::vector<std::string> names = movie_names();
    Receipt own =
        receipt(kMovie, fmt::format("{} {} {}", movie.size.width, movie.size.height, matrix.log()));
    if (std::ranges::all_of(names, std::bind_front(&Receipt::holds, &own))) return;
    own.require_free(names);

    // More would only wait for ffmpeg.
    const int threads = std::min(movie.threads, 8);
    std::vector<FramePainter> painters(threads, FramePainter(movie.size, wild_type_, matrix));
    std::vector<const Image*> frames(threads);
    std::vector<std::string> plots(threads);
    own.write_with(names.back(), [&](const Path& path) {
      MovieFile file(path, movie.size);
      for (std::size_t first = 0; first < mutations.size(); first += threads) {
        movie.progress(first, mutations.size());
        const int count = std::min<std::size_t>(threads, mutations.size() - first);
        kernels::cpu::parallel_for(threads, count, [&](std::int64_t n, int /*thread*/) {
          frames[n] = &painters[n].paint(first + n, kept_mutant(mutations[first + n]));
          plots[n] = to_png(*frames[n], FrameLayout(movie.size).map);
        });
        for (int n = 0; n < count; ++n) {
          file.add(*frames[n]);
          own.write(names[first + n], std::move(plots[n]));
        }
      }
      file.commit();
    });
    own.commit();
    movie.progress(mutations.size(), mutations.size());
  }

  [[nodiscard]] Folded kept_mutant(const Mutation& mutation) const {
    const Receipt own = receipt(mutation.label());
    require(kept_in(own.kept()) == Kept::backbone,
            "{}: the prediction of {} is not there; do all ranks see this folder?",
            folder_.string(), mutation.label());
    return unpack(own.kept(), length_).folded;
  }

  const Job& job_;
  const Source& source_;
  const Ledger& ledger_;
  const Protein& protein_;
  const std::string& stem_;
  Path folder_;
  int length_;
  std::string origin_;
  Kept needed_;
  Folded wild_type_;
  std::map<std::string, Folded> ahead_;  // by sequence
  int reused_ = 0;
  std::future<void> writing_;  // of one mutant's files, while the next is folded
};

}  // namespace

Summary scan_all(const Job& job, const std::optional<MovieJob>& movie, const Source& source,
                 const std::vector<Protein>& proteins, const std::vector<std::string>& stems) {
  require(!job.outputs.distributions && !job.outputs.tensors, "a scan keeps no logits");
  Summary summary{.failures = std::vector<std::string>(proteins.size())};
  agreed_lengths(stems, [](std::size_t) { return 0; }, job.ranks);  // each rank read its own inputs
  const Ledger ledger(job.folder, "mutate", source.origin);
  for (std::size_t index = 0; index < proteins.size(); ++index) {
    job.started(index);
    Scan scan(job, source, ledger, proteins[index], stems[index], movie.has_value());
    try {
      scan.run(movie);
    } catch (const Error& error) {
      summary.failures[index] = subject_of(proteins[index]) + ": " + error.what();
    }
    summary.reused += scan.reused();
  }
  summary.reused = summed(summary.reused, job.ranks);
  summary.remark = ledger.close(job.ranks);
  return summary;
}

}  // namespace seamoon::ember3d
