#include "seamoon/predict/nma.h"

#include <limits>
#include <memory>

#include "seamoon/data/name_list.h"
#include "tools/command.h"
#include "tools/progress.h"

namespace seamoon::tools {
namespace {

struct Flags {
  std::vector<std::string> structures;
  std::string prefixes, binaries, alignments, output;
  std::string springs = "backbone", ends = "carried";
  double cutoff = kBaselineNetwork.reach;
  int modes = NmaJob{}.modes;
};

NmaJob job_of(const Flags& flags, const Common& common) {
  NmaJob job{flags.output, flags.modes};
  job.threads = common.threads;
  job.network.reach = flags.cutoff;
  if (flags.springs != "backbone") job.network.backbone = 1;
  if (flags.springs == "uniform") job.network.range = std::numeric_limits<double>::infinity();
  if (flags.ends != "carried") {
    job.network.ends = flags.ends == "free" ? DanglingEnds::kept : DanglingEnds::left_out;
  }
  return job;
}

ExitStatus run(const Flags& flags, const Common& common) {
  const bool scored = flags.structures.empty();
  const auto names = scored ? read_name_list(flags.prefixes) : std::vector<std::string>{};
  const ProteinRecords records = read_proteins({flags.structures.begin(), flags.structures.end()});
  if (!scored && records.proteins.empty()) return report_failures(records.failures);

  NmaJob job = job_of(flags, common);
  NmaSummary summary;
  {
    Progress progress(common.quiet, static_cast<double>(names.size() + records.proteins.size()));
    job.progress = [&](std::size_t residues) {
      progress.advance(1, static_cast<std::int64_t>(residues));
    };
    summary = scored ? nma_of_collections(job, names, flags.binaries, flags.alignments)
                     : nma_of_structures(job, records);
  }
  if (summary.done > 0) {
    common.say(fmt::format("modes for {} of {} records: open {}", summary.done,
                           summary.done + summary.failures.size(),
                           (job.folder / "index.html").string()));
  }
  if (!summary.remark.empty()) common.say(summary.remark);
  if (scored) fmt::print("total samples: {}, success: {}\n", summary.done, summary.successes);
  return report_failures(summary.failures);
}

Action nma_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  CLI::Option* structures =
      command.add_option("structures", flags->structures, "PDB or mmCIF files, folders or lists");
  CLI::Option* prefixes = command
                              .add_option("-p,--prefixes", flags->prefixes,
                                          "Collections' names: scores their references' modes")
                              ->excludes(structures);
  prefixes->needs(
      command.add_option("-b,--bin-dir", flags->binaries, "DANCE's coordinates and masks")
          ->needs(prefixes));
  prefixes->needs(
      command.add_option("-a,--aln-dir", flags->alignments, "DANCE's alignments")->needs(prefixes));
  command.add_option("-o,--output-path", flags->output, "The folder for the results")->required();
  command.add_option("-k,--modes", flags->modes, "How many of the softest")
      ->check(CLI::Range(1, 30));
  command
      .add_option("--springs", flags->springs,
                  "exp(-(r/7)^2) with a stiffer backbone, without it, or all alike")
      ->check(CLI::IsMember({"backbone", "gaussian", "uniform"}));
  command.add_option("--cutoff", flags->cutoff, "The longest spring, in angstroms")
      ->check(CLI::Range(7.0, 25.0));
  command
      .add_option("--ends", flags->ends,
                  "Dangling ends follow the rest, stay still, or are in the network")
      ->check(CLI::IsMember({"carried", "still", "free"}));
  command.callback([=] {
    if (structures->empty() && prefixes->empty())
      throw CLI::RequiredError("A structure, or --prefixes,");
  });
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::predicting, "nma", "Normal modes of structures: the baseline",
                    "1ake.cif -o modes", nma_command}};

}  // namespace
}  // namespace seamoon::tools
