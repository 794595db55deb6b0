#include "seamoon/view/results_page.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "seamoon/evaluate/scores.h"
#include "seamoon/proteins/contacts.h"
#include "seamoon/view/html.h"
#include "seamoon/view/viewer_files.h"

namespace seamoon {
namespace {

constexpr const char* kMarkup =
#include "seamoon/view/page.html.inc"
    ;
constexpr const char* kStyle =
#include "seamoon/view/page.css.inc"
    ;
constexpr const char* kChainScript =
#include "seamoon/view/chain.js.inc"
    ;
constexpr const char* kPageScript =
#include "seamoon/view/page.js.inc"
    ;

// Base-64 digits for each number.
constexpr int kAmplitudeDigits = 2, kPositionDigits = 2, kDisplacementDigits = 1;

// Without '<', it cannot end the element that holds it.
std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool special = static_cast<unsigned char>(c) < ' ' || c == '"' || c == '\\' || c == '<';
    quoted += special ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

// A line of "lowest highest digits numbers". Each number is in equal steps from the lowest to the
// highest, and its digits are the characters from '?' to '~'.
std::string packed_line(std::span<const double> values, int digits) {
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double steps_per_unit = highest > lowest ? ((1 << 6 * digits) - 1) / (highest - lowest) : 0;
  std::string line = fmt::format("\n{:.3f} {:.3f} {} ", lowest, highest, digits);
  for (const double value : values) {
    const auto steps = std::lround((value - lowest) * steps_per_unit);
    for (int place = digits - 1; place >= 0; --place) {
      line += static_cast<char>('?' + (steps >> 6 * place & 63));
    }
  }
  return line;
}

std::size_t residues_per_point(const ResultsPage& page) {
  constexpr std::size_t kMostBytes = 64'000'000;
  std::size_t bytes = 0;
  for (const Protein* protein : page.proteins) {
    const int in_space = 3 * (kPositionDigits + page.motions_each * kDisplacementDigits);
    bytes += protein->sequence.size() *
             (page.motions_each * kAmplitudeDigits + (protein->structure ? in_space : 0));
  }
  return bytes / kMostBytes + 1;
}

VectorField thinned(const VectorField& field, std::size_t step) {
  VectorField kept;
  for (std::size_t i = 0; i < field.size(); i += step) kept.push_back(field[i]);
  return kept;
}

// The largest of each `step` residues, so that no peak is lost.
std::vector<double> amplitudes(const VectorField& motion, std::size_t step) {
  std::vector<double> peaks((motion.size() + step - 1) / step, 0);
  for (std::size_t i = 0; i < motion.size(); ++i) {
    peaks[i / step] = std::max(peaks[i / step], distance(motion[i], {}));
  }
  return peaks;
}

VectorField centred(VectorField positions) {
  Vector3 centre{};
  for (const Vector3& p : positions) {
    for (int axis = 0; axis < 3; ++axis) centre[axis] += p[axis] / std::ssize(positions);
  }
  for (Vector3& p : positions) p = {p[0] - centre[0], p[1] - centre[1], p[2] - centre[2]};
  return positions;
}

// Lines: the sequence, each motion's amplitudes, then any positions and each motion's
// displacements. The page reads them only when the protein is chosen.
std::string details(const Protein& protein, const std::vector<VectorField>& motions,
                    std::size_t step) {
  std::string text = protein.sequence;
  std::ranges::replace_if(text, [](char c) { return c < 'A' || c > 'Z'; }, 'X');
  for (const VectorField& motion : motions) {
    text += packed_line(amplitudes(motion, step), kAmplitudeDigits);
  }
  if (!protein.structure) return text;
  const VectorField positions = centred(positions_of(*protein.structure));
  text += packed_line(flat(thinned(positions, step)), kPositionDigits);
  for (const VectorField& motion : motions) {
    text += packed_line(flat(thinned(at_drawn_size(motion), step)), kDisplacementDigits);
  }
  return text;
}

}  // namespace

void write_results_page(const Path& path, const ResultsPage& page) {
  PendingFile file(path);
  const std::string_view markup = kMarkup;
  const std::size_t head_end = markup.find("</head>"), body_end = markup.find("</body>");
  file.append(fmt::format("{}<style>\n{}{}</style>\n{}", markup.substr(0, head_end), page_theme(),
                          kStyle, markup.substr(head_end, body_end - head_end)));

  const std::size_t step = residues_per_point(page);
  std::vector<std::string> rows, failures;
  for (std::size_t i = 0; i < page.proteins.size(); ++i) {
    const Protein& protein = *page.proteins[i];
    const std::vector<VectorField> motions = page.motions_of(i);
    file.append(fmt::format("<script type=\"text/plain\" id=\"p{}\">{}</script>\n", i,
                            details(protein, motions, step)));
    std::vector<double> collectivities(motions.size());
    std::ranges::transform(motions, collectivities.begin(), collectivity);
    rows.push_back(fmt::format("[{},{},{},[{:.3f}]]", json_string(protein.name),
                               protein.sequence.size(), protein.structure.has_value(),
                               fmt::join(collectivities, ",")));
  }
  std::ranges::transform(page.failures, std::back_inserter(failures), json_string);
  file.append(fmt::format(
      R"(<script type="application/json" id="run">{{"model":{},"step":{},"failures":[{}],)"
      "\"proteins\":[\n{}]}}</script>\n<script>\n{}\n{}</script>\n{}",
      json_string(page.model), step, fmt::join(failures, ","), fmt::join(rows, ",\n"), kChainScript,
      kPageScript, markup.substr(body_end)));
  file.commit();
}

}  // namespace seamoon
