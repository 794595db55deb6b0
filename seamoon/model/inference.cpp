#include "seamoon/model/inference.h"

#include "seamoon/data/name_list.h"
#include "seamoon/model/network_stamp.h"
#include "seamoon/model/weights.h"

namespace seamoon {
namespace {

Predictor load_predictor(const InferenceJob& job, const Device& device) {
  const Weights weights = read_weights(job.weights);
  const auto known = about(job.weights, [&] { return model_config(weights, job.config); });
  const ModelConfig model = known ? *known : read_config(kDefaultConfigFile).model;
  return about(job.weights, [&] { return Predictor(model, weights.state, device, job.precision); });
}

class Run {
 public:
  Run(const InferenceJob& job, const Device& device)
      : predictor_(load_predictor(job, device)), work_(job.work) {
    const ModelConfig& model = predictor_.config();
    work_.samples = {job.samples, model.embedding_model};
    work_.names = read_name_list(job.list);
    std::error_code unreadable;
    require(job.samples.empty() || exists(Path(job.samples), unreadable) || unreadable,
            "{}: no such folder of samples", job.samples);
    work_.needs = {.width = model.embedding_width, .reference = job.torque};
    const std::string name =
        absolute(Path(job.weights)).lexically_normal().parent_path().filename();
    results_ = {.folder = Path(job.output) / (name + (job.torque ? "_torque" : "")),
                .names = work_.names,
                .torque = job.torque,
                .ranks = work_.ranks,
                .source = network_stamp(job.weights, model, job.precision) +
                          canonical(Path(job.samples), unreadable).string()};
  }

  [[nodiscard]] const ResultOptions& results() const { return results_; }
  void need_true_motions() { work_.needs.true_motions = predictor_.config().motions; }

  InferenceSummary write_to(ResultWriter& writer) const {
    return {results_.folder, work_.names.size(), predict_list(predictor_, work_, writer),
            writer.ledger().close(work_.ranks)};
  }

 private:
  Predictor predictor_;
  ListJob work_;
  ResultOptions results_;
};

}  // namespace

InferenceSummary infer(const InferenceJob& job, const Device& device, MotionFormat format) {
  const Run run(job, device);
  return run.write_to(*motion_writer(run.results(), format));
}

InferenceSummary evaluate(const InferenceJob& job, const Device& device) {
  Run run(job, device);
  run.need_true_motions();
  const auto writer = score_writer(run.results());
  InferenceSummary summary = run.write_to(*writer);
  summary.scored = writer->total();
  summary.successes = writer->successes();
  return summary;
}

}  // namespace seamoon
