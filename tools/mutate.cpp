#include <memory>

#include "seamoon/ember3d/scan/movie.h"
#include "seamoon/ember3d/scan/scan.h"
#include "tools/folding.h"

namespace seamoon::tools {
namespace {

struct Flags : FoldFlags {
  bool movie = false;
  ember3d::FrameSize size;
};

ExitStatus run(const Flags& flags, const Common& common) {
  const ProteinRecords records = flags.read_inputs(common);
  const auto stems = ember3d::prepare_folder(flags.output, records.proteins, common.ranks);
  common.ranks.on_first([&] {  // these are needed only at the end, which may be hours away
    require_canvas();
    if (flags.movie) ember3d::require_movie_encoder();
  });
  const Device device = common.open_device();
  const ember3d::Source source = open_source(flags.model, device, common);

  ember3d::Job job{flags.output, flags.outputs, common.ranks};
  FoldProgress progress(job, records.proteins, ember3d::scan_cost, common);
  std::optional<Progress> drawing;
  const auto drawn = [&, before = std::size_t{0}](std::size_t frames, std::size_t all) mutable {
    if (frames == 0) {
      progress.say(fmt::format("drawing {} frames", all));
      drawing.emplace(common.quiet, all, 0, "frames");
    }
    if (drawing && frames > 0) drawing->advance(frames - before, frames - before);
    if (frames == all) drawing.reset();
    before = frames;
  };
  std::optional<ember3d::MovieJob> movie;
  if (flags.movie) movie = {flags.size, std::max(1, device.info().threads), drawn};
  return progress.finish(ember3d::scan_all(job, movie, source, records.proteins, stems), records);
}

Action mutate_command(CLI::App& command) {
  const auto flags = std::make_shared<Flags>();
  flags->add_to(command)->required();
  CLI::Option* movie =
      command.add_flag("--movie", flags->movie, "Also make a movie of the mutants, with ffmpeg");
  command.add_option("--width", flags->size.width, "The movie's, in pixels")->needs(movie);
  command.add_option("--height", flags->size.height, "The movie's, in pixels")->needs(movie);
  command.callback([flags] {
    try {
      ember3d::check_frame_size(flags->size);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
  });
  return [flags](const Common& common) { return run(*flags, common); };
}

const Offer kOffer{{Topic::predicting, "mutate",
                    "Fold every single substitution, and score how much it changes the structure",
                    "-i protein.fasta -o out --movie", mutate_command, true}};

}  // namespace
}  // namespace seamoon::tools
