// `infer` and `evaluate`, from their files' names to a folder of results.
#pragma once

#include "seamoon/model/predict_list.h"

namespace seamoon {

// For weights that carry no configuration, as the published ones.
inline constexpr const char* kDefaultConfigFile = "weights/config_ProstT5.json";

struct InferenceJob {
  std::string weights = "weights/ProstT5_5ref_2024-06-18_22-46-27/best_model_epoch_257.pt";
  std::string config;
  std::string list = "data_test/split/test_list.txt";
  std::string samples = "data_test/training_data";
  std::string output = "prediction";  // results go to a folder in it, named as the weights' is
  bool torque = false;
  DType precision = DType::f32;
  ListJob work{};  // its samples, names and needs are filled in from the above
};

struct InferenceSummary {
  Path folder;
  std::size_t listed = 0;
  std::vector<std::string> failures{};
  std::string remark{};           // as Ledger::close()
  int scored = 0, successes = 0;  // by evaluate()
};

// Both are collective.
InferenceSummary infer(const InferenceJob& job, const Device& device, MotionFormat format);
InferenceSummary evaluate(const InferenceJob& job, const Device& device);

}  // namespace seamoon
