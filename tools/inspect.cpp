#include "seamoon/inspect.h"

#include <memory>

#include "tools/command.h"

namespace seamoon::tools {

Action inspect_command(CLI::App& command) {
  struct Flags {
    std::string file;
    bool fasta = false;
  };
  const auto flags = std::make_shared<Flags>();
  command
      .add_option("FILE", flags->file, "Weights, a sample, a checkpoint, a configuration or a list")
      ->required();
  command.add_flag("--fasta", flags->fasta, "Print a sample's name and sequence instead");
  return [flags](const Common&) {
    fmt::print("{}", flags->fasta ? fasta_of_file(flags->file) : describe_file(flags->file));
    return kSuccess;
  };
}

}  // namespace seamoon::tools
