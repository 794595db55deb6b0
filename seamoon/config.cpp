#include "seamoon/config.h"

#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <span>
#include <variant>

#include "engine/io/json.h"
#include "engine/io/text.h"
#include "kernels/attention.h"
#include "kernels/error.h"

namespace seamoon {
namespace {

using Json = nlohmann::ordered_json;

// A Config, and the published keys that only repeat or name something.
struct Settings : Config {
  int true_motions = model.motions;
};

// The values that a number may take.
struct Range {
  double least = 0;
  double most = std::numeric_limits<int>::max();
  const char* words = "0 or more";
};

constexpr Range kCount{.least = 1, .words = "1 or more"};
constexpr Range kPositive{.least = std::numeric_limits<float>::min(), .words = "above 0"};
constexpr Range kExtent{1, 65536, "from 1 to 65536"};
constexpr Range kLayers{1, 256, "from 1 to 256"};
constexpr Range kMotions{1, kMaxFields, "from 1 to 5"};
constexpr Range kProbability{0, 1 - 0x1p-24, "at least 0 and below 1"};  // as a float too
constexpr Range kSeed{.most = 0x1p64};
static_assert(kMaxFields == 5);

// What files call each value of an enum.
using Names = std::span<const std::string_view>;
constexpr std::string_view kInputNames[] = {"embedding", "random", "positions"};
constexpr std::string_view kBodyNames[] = {"ConvHead", "Transformer"};
Names names_of(OptimiserKind /*type*/) { return kOptimiserNames; }
Names names_of(Input /*type*/) { return kInputNames; }
Names names_of(Body /*type*/) { return kBodyNames; }

template <class T>
concept Enum = std::is_enum_v<T>;

// A key with only one possible value.
struct Fixed {
  std::string_view value;
};

struct Key {
  std::string_view section;
  std::string_view name;
  std::variant<bool*, int*, std::uint64_t*, float*, double*, std::string*, std::vector<int>*,
               OptimiserKind*, Input*, Body*, Fixed>
      field;
  Range range{};
  bool is_written = true;

  [[nodiscard]] std::string path() const { return fmt::format("{}.{}", section, name); }
};

// Every key of the published files, in their order, and those of the ablations. These are written
// only where they are in use, so that the published code can read all other files.
std::vector<Key> keys_of(Settings& s) {
  constexpr std::string_view kModel = "Model_Configuration", kTraining = "Training_Configuration";
  TransformerConfig& transformer = s.model.transformer;
  const bool attends = s.model.body == Body::transformer;
  return {
      {"Data", "precomputed_path", &s.data.samples},
      {"Data", "training_split_path", &s.data.training_list},
      {"Data", "validation_split_path", &s.data.validation_list},
      {"Data", "log_dir", &s.data.log_dir},
      {"Data", "num_workers", &s.data.num_workers},
      {"Data", "noise", &s.data.noise},
      {"Data", "max_length", &s.data.max_length},
      {kModel, "emb_model", &s.model.embedding_model},
      {kModel, "input", &s.model.input, {}, !s.model.reads_embeddings()},
      {kModel, "num_modes_pred", &s.model.motions, kMotions},
      {kModel, "num_modes_gt", &s.true_motions, kMotions},
      {"Loss", "loss", Fixed{"L1"}},
      {"Loss", "coeff_modes", &s.loss.modes_weight},
      {"Loss", "coeff_torque", &s.loss.torque_weight},
      {"Loss", "allow_permutations", &s.loss.allow_permutations},
      {"Loss", "allow_reflections", &s.loss.allow_reflections},
      {"Loss", "allow_sign_flip", &s.loss.allow_sign_flip},
      {"Loss", "reweight_centrality", &s.loss.reweight_centrality},
      {"Head", "head_selection", &s.model.body},
      {"Head", "use_bn", &s.model.batch_norm},
      {"Head", "in_features", &s.model.embedding_width, kExtent},
      {"Head", "kernel_sizes", &s.model.filter_sizes, kExtent},
      {"Head", "qr_reg", &s.model.orthogonalise},
      {"Head", "hidden_sizes", &s.model.widths, kExtent},
      {"Transformer", "layers", &transformer.layers, kLayers, attends},
      {"Transformer", "width", &transformer.width, kExtent, attends},
      {"Transformer", "heads", &transformer.heads, kExtent, attends},
      {"Transformer", "feed_forward_width", &transformer.feed_forward_width, kExtent, attends},
      {kTraining, "optimizer", &s.training.optimiser},
      {kTraining, "batch_size", &s.training.batch_size, kCount},
      {kTraining, "dropout", &s.training.dropout, kProbability},
      {kTraining, "nb_epochs", &s.training.epochs, kCount},
      {kTraining, "learning_rate", &s.training.learning_rate},
      {kTraining, "scheduler_step_size", &s.training.decay_every, kCount},
      {kTraining, "scheduler_gamma", &s.training.decay, kPositive},
      {"Misc", "seed", &s.training.seed, kSeed},
  };
}

// Reading a value into its field.

[[noreturn]] void refuse(const Json& value, std::string_view expected) {
  fail("expected {}, got {}", expected,
       excerpt(value.dump(-1, ' ', false, Json::error_handler_t::replace)));
}

template <class Number>
  requires std::is_arithmetic_v<Number>
void assign(Number* field, const Json& value, const Range& range) {
  constexpr bool kWhole = std::is_integral_v<Number>;
  const double number = value.is_number() ? value.get<double>() : std::nan("");
  // 64.0 is a whole number too, up to where a double stops being exact.
  const bool whole = value.is_number_integer() || (number == std::floor(number) && number < 0x1p53);
  if (number > range.most && range.most > kExtent.most) refuse(value, "a smaller number");
  if (std::isnan(number) || number < range.least || number > range.most || (kWhole && !whole)) {
    refuse(value, fmt::format("a {}number, {}", kWhole ? "whole " : "", range.words));
  }
  *field = value.get<Number>();
}

void assign(bool* field, const Json& value, const Range& /*range*/) {
  if (!value.is_boolean()) refuse(value, "true or false");
  *field = value.get<bool>();
}

void assign(std::string* field, const Json& value, const Range& /*range*/) {
  if (!value.is_string()) refuse(value, "text in quotes");
  *field = value.get<std::string>();
  // JSON reads "data\train" with a tab in it.
  if (field->find_first_of("\b\f\n\r\t") != std::string::npos)
    refuse(value, "a path with / and not with \\");
}

void assign(std::vector<int>* field, const Json& value, const Range& range) {
  if (!value.is_array() || value.empty()) refuse(value, "a list with a number for each layer");
  field->clear();
  for (const Json& item : value) assign(&field->emplace_back(), item, range);
}

std::size_t choice(const Json& value, Names names) {
  const std::string given = value.is_string() ? lower_case(value.get<std::string>()) : "";
  const auto found = std::ranges::find(names, given, lower_case);
  if (found == names.end()) refuse(value, fmt::format("{}", fmt::join(names, " or ")));
  return found - names.begin();
}

template <Enum Kind>
void assign(Kind* field, const Json& value, const Range& /*range*/) {
  *field = static_cast<Kind>(choice(value, names_of(*field)));
}

void assign(const Fixed& field, const Json& value, const Range& /*range*/) {
  choice(value, std::span(&field.value, 1));
}

// Writing a field as JSON.

std::string json_of(const auto* field) { return fmt::format("{}", *field); }

std::string json_of(const std::string* field) {
  try {
    return Json(*field).dump();
  } catch (const Json::type_error&) {
    fail("'{}' is not UTF-8", excerpt(*field));
  }
}

std::string json_of(const std::vector<int>* field) {
  return fmt::format("[{}]", fmt::join(*field, ", "));
}

std::string json_of(const Fixed& field) { return fmt::format("\"{}\"", field.value); }

std::string json_of(const Enum auto* field) {
  return json_of(Fixed{names_of(*field)[static_cast<std::size_t>(*field)]});
}

// Finding a key.

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

const Key& find_key(const std::vector<Key>& keys, const std::string& path) {
  const auto found = std::ranges::find(keys, path, &Key::path);
  if (found != keys.end()) return *found;
  // The name counts first, so that a key in the wrong section is recognised.
  const std::string typed = lower_case(excerpt(path)), name = typed.substr(typed.rfind('.') + 1);
  const auto nearest = std::ranges::min_element(keys, {}, [&](const Key& key) {
    return std::pair(edit_distance(name, key.name), edit_distance(typed, lower_case(key.path())));
  });
  fail("unknown key '{}'; did you mean '{}'?", excerpt(path), nearest->path());
}

// Parsing.

// A value as typed on a command line: text needs no quotes, and a list no brackets.
Json typed_value(const Key& key, std::string_view text) {
  if (std::holds_alternative<std::vector<int>*>(key.field)) {
    return parse_json(text.starts_with('[') ? std::string(text) : fmt::format("[{}]", text));
  }
  if (text.starts_with('"')) return parse_json(text);
  if (std::holds_alternative<std::string*>(key.field)) return text;
  if (const auto whole = parse_number<std::uint64_t>(text)) return *whole;
  if (const auto number = parse_number<double>(text)) return *number;
  const std::string word = lower_case(text);
  return word == "true" || word == "false" ? Json(word == "true") : Json(text);
}

// Changes from one source, a file or the command line.
class Changes {
 public:
  explicit Changes(Settings& settings) : settings_(settings), keys_(keys_of(settings)) {}

  void add_file(std::string_view text) {
    const Json root = parse_json(text);
    if (!root.is_object()) refuse(root, "a JSON object of sections");
    for (const auto& [section, entries] : root.items()) {
      if (!entries.is_object()) {
        const bool known = std::ranges::count(keys_, section, &Key::section) > 0;
        require(!known, "{}: expected a section of keys in braces", section);
        set(find_key(keys_, section), entries);
        continue;
      }
      for (const auto& [name, value] : entries.items()) {
        set(find_key(keys_, fmt::format("{}.{}", section, name)), value);
      }
    }
  }

  void add_override(std::string_view assignment) {
    const std::size_t equals = assignment.find('=');
    require(equals != std::string_view::npos, "expected Section.key=value");
    const Key& key = find_key(keys_, std::string(trimmed(assignment.substr(0, equals))));
    set(key, typed_value(key, trimmed(assignment.substr(equals + 1))));
  }

  // Keys that were left out follow those that were given.
  void finish() {
    constexpr std::array<std::pair<std::string_view, int>, 3> kEmbeddingWidths{
        {{"ProstT5", 1024}, {"ESM", 1280}, {"ESM3", 1536}}};
    ModelConfig& model = settings_.model;
    if (given_.contains("emb_model") && !given_.contains("in_features")) {
      for (const auto& [name, width] : kEmbeddingWidths) {
        if (name == model.embedding_model) model.embedding_width = width;
      }
    }
    const bool predicted = given_.contains("num_modes_pred"),
               known = given_.contains("num_modes_gt");
    if (predicted && !known) settings_.true_motions = model.motions;
    if (known && !predicted) model.motions = settings_.true_motions;
  }

 private:
  void set(const Key& key, const Json& value) {
    about(key.path(), [&] {
      std::visit([&](const auto& field) { assign(field, value, key.range); }, key.field);
    });
    given_.insert(key.name);
  }

  Settings& settings_;
  std::vector<Key> keys_;
  std::set<std::string_view> given_;
};

// A setting for the other kind of network is a mistake that would cost a whole run.
void check_body(const ModelConfig& model) {
  const ModelConfig defaults;
  if (model.body == Body::convolutions) {
    return require(model.transformer == defaults.transformer,
                   "the Transformer section needs Head.head_selection to be Transformer");
  }
  require(!model.batch_norm && model.widths == defaults.widths &&
              model.filter_sizes == defaults.filter_sizes,
          "Head.use_bn, hidden_sizes and kernel_sizes are for ConvHead; a transformer's sizes are "
          "in the Transformer section");
  const int width = model.transformer.width, heads = model.transformer.heads;
  require(width % kernels::kChannelMultiple == 0,
          "Transformer.width is {}, and must be a multiple of {}", width,
          kernels::kChannelMultiple);
  require(width % (heads * kernels::Octet::kSize) == 0 &&
              width / heads <= kernels::Attention::kWidestHead,
          "Transformer.heads is {}, and must cut the width, {}, into multiples of {}, up to {}",
          heads, width, kernels::Octet::kSize, kernels::Attention::kWidestHead);
}

void check_together(const Settings& settings) {
  const ModelConfig& model = settings.model;
  check_body(model);
  require(settings.true_motions == model.motions,
          "Model_Configuration.num_modes_gt is {}, and must equal num_modes_pred, {}",
          settings.true_motions, model.motions);
  require(model.widths.size() == model.filter_sizes.size(),
          "Head.hidden_sizes has {} layers, and Head.kernel_sizes has {}", model.widths.size(),
          model.filter_sizes.size());
  require(!model.embedding_model.empty() && model.embedding_model.find('/') == std::string::npos,
          "Model_Configuration.emb_model is part of the samples' file names, and cannot be '{}'",
          excerpt(model.embedding_model));
  require(settings.loss.modes_weight > 0 || settings.loss.torque_weight > 0,
          "Loss.coeff_modes and Loss.coeff_torque are both 0, which leaves nothing to learn");
}

}  // namespace

Config parse_config(std::string_view json, const std::vector<std::string>& overrides) {
  Settings settings;
  Changes from_file(settings), from_overrides(settings);
  from_file.add_file(json);
  from_file.finish();
  for (const std::string& assignment : overrides) {
    about("--set " + excerpt(assignment), [&] { from_overrides.add_override(assignment); });
  }
  from_overrides.finish();
  check_together(settings);
  if (settings.model.input == Input::random) settings.model.input_seed = settings.training.seed;
  return static_cast<const Config&>(settings);
}

Config read_config(const Path& path, const std::vector<std::string>& overrides) {
  const std::string json = read_text(path);
  return about(path.string(), [&] { return parse_config(json, overrides); });
}

std::string to_json(const Config& config) {
  Settings settings{config};
  std::string json = "{";
  std::string_view section;
  for (const Key& key : keys_of(settings)) {
    if (!key.is_written) continue;
    if (key.section == section) {
      json += ',';
    } else {
      json += fmt::format("{}\n  \"{}\": {{", section.empty() ? "" : "\n  },", key.section);
      section = key.section;
    }
    json += fmt::format("\n    \"{}\": {}", key.name,
                        std::visit([](const auto& field) { return json_of(field); }, key.field));
  }
  return json + "\n  }\n}\n";
}

}  // namespace seamoon
