#include "seamoon/inspect/inspect.h"

#include <memory>

#include "tools/command.h"

namespace seamoon::tools {
namespace {

Action inspect_command(CLI::App& command) {
  struct Flags {
    std::string file;
    bool fasta = false;
  };
  const auto flags = std::make_shared<Flags>();
  command.add_option("FILE", flags->file, "Any file or folder that a command reads")->required();
  command.add_flag("--fasta", flags->fasta, "Print each record's name and sequence instead");
  return [flags](const Common&) {
    if (!flags->fasta) {
      const auto [text, failures] = describe_file(flags->file);
      fmt::print("{}: {}", flags->file, text);
      return report_failures(failures);
    }
    const ProteinRecords records = records_of_file(flags->file);
    for (const Protein& protein : records.proteins) {
      fmt::print(">{}\n{}\n", protein.name, protein.sequence);
    }
    return report_failures(records.failures);
  };
}

const Offer kOffer{{Topic::housekeeping, "inspect", "Say what a file holds", "run/best.safetensors",
                    inspect_command}};

}  // namespace
}  // namespace seamoon::tools
