// The three `precompute-*` commands, which differ only in what they read.

#include <memory>

#include "seamoon/data/collection.h"
#include "seamoon/data/name_list.h"
#include "seamoon/precompute/sources.h"
#include "tools/command.h"
#include "tools/download_progress.h"
#include "tools/failures.h"
#include "tools/progress.h"

namespace seamoon::tools {
namespace {

struct Flags : EncoderChoice, CollectionFolders {
  std::vector<std::string> inputs;
  std::string prefixes = "data_test/example_list.txt";
  std::string output = "data_test/training_data";
  int least_motions = ModelConfig{}.motions;
};

std::shared_ptr<Flags> add_flags(CLI::App& command, const std::vector<std::string>& models) {
  auto flags = std::make_shared<Flags>();
  command.add_option("-o,--output-dir", flags->output, "The folder for the samples");
  command.add_option("-e,--emb-model", flags->model, "By default ProstT5, or what --encoder holds")
      ->check(CLI::IsMember(models));
  command.add_option("--encoder", flags->encoder,
                     "The language model's folder; by default it is downloaded on first use");
  return flags;
}

ExitStatus run(PrecomputeJob job, const std::vector<std::string>& unread, const Flags& flags,
               const Common& common) {
  report_failures(unread, common.ranks);  // now, since the run may take hours
  require(!job.names.empty(), "the inputs hold no protein");
  job.folder = flags.output;
  job.threads = common.threads;
  job.ranks = common.ranks;
  make_directories(job.folder);  // before anything is downloaded
  const auto encoder = flags.model == "none" ? nullptr
                                             : open_encoder(flags, common.open_device(),
                                                            common.precision.value_or(DType::f32),
                                                            download_progress(common.quiet), job);
  std::optional<Progress> progress;
  job.started = [&](std::int64_t residues) {
    progress.emplace(common.quiet, static_cast<double>(residues));
  };
  job.progress = [&](std::int64_t passed, std::int64_t computed) {
    if (progress) computed > 0 ? progress->advance(passed, computed) : progress->skip(passed);
  };
  const auto [reused, failures, remark] = precompute(job, encoder.get());
  progress.reset();
  if (reused > 0) common.say(fmt::format("{} kept from an earlier run", reused));
  common.say(fmt::format("{} of {} samples are in {}", job.names.size() - failures.size(),
                         job.names.size() + unread.size(), flags.output));
  if (!remark.empty()) common.say(remark);
  const ExitStatus status = report_failures(failures, common.ranks);
  return unread.empty() ? status : kFailure;
}

Action from_proteins(CLI::App& command, NeedsStructure needs_structure) {
  const auto flags = add_flags(command, {"ProstT5", "ProtT5", "ESM"});
  command.add_option("-i,--input-files", flags->inputs, "Files, folders, or lists of them")
      ->required();
  return [=](const Common& common) {
    const ProteinRecords records = read_proteins({flags->inputs.begin(), flags->inputs.end()});
    return run(job_for_proteins(records.proteins, needs_structure), records.failures, *flags,
               common);
  };
}

Action precompute_from_fasta_command(CLI::App& command) {
  return from_proteins(command, NeedsStructure::no);
}

Action precompute_from_pdb_command(CLI::App& command) {
  command.alias("precompute-w-pdb");
  return from_proteins(command, NeedsStructure::yes);
}

Action precompute_w_gt_command(CLI::App& command) {
  const auto flags = add_flags(command, {"ProstT5", "ProtT5", "ESM", "none"});
  command.add_option("-p,--prefixes", flags->prefixes, "The collections' names");
  command.add_option("-b,--bin-dir", flags->binaries, "DANCE's coordinates and masks");
  command.add_option("-a,--aln-dir", flags->alignments, "DANCE's alignments");
  command.add_option("--least-motions", flags->least_motions, "Collections with fewer are refused")
      ->check(CLI::Range(1, kStoredMotions));
  return [flags](const Common& common) {
    const std::vector<std::string> names = read_name_list(flags->prefixes);
    return run(job_for_collections(names, *flags, flags->least_motions), {}, *flags, common);
  };
}

const Offer kOffer{
    {Topic::data, "precompute-from-fasta", "Make samples from sequences",
     "-i proteins.fasta -o samples", precompute_from_fasta_command, true},
    {Topic::data, "precompute-from-pdb", "Make samples from structures", "-i 1ake.cif -o samples",
     precompute_from_pdb_command, true},
    {Topic::data, "precompute-w-gt", "Make samples with true motions from DANCE's collections",
     "-p names.txt -b bin_dance -a aln_dance -o samples", precompute_w_gt_command, true}};

}  // namespace
}  // namespace seamoon::tools
