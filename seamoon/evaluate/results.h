// The files that `infer` and `evaluate` write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "seamoon/data/ledger.h"
#include "seamoon/data/sample.h"

namespace seamoon {

// Takes each protein's prediction as it is made.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;

  // `index` is the protein's place in the list; `motions` is fp32 [K, L, 3], centred and of squared
  // norm L. Threads call this at once and in any order. It may throw for one protein, and some
  // proteins never come.
  virtual void add(std::size_t index, const Sample& sample, const Tensor& motions) = 0;
  // Writes the files that cover all proteins, in the list's order. With several ranks it is
  // collective, and covers what each has added.
  virtual void finish() = 0;
  // To be closed after that.
  [[nodiscard]] virtual const Ledger& ledger() const = 0;
};

struct ResultOptions {
  Path folder;
  std::vector<std::string> names;  // the whole list, each name once
  bool torque = false;             // orient each motion on the reference structure
  Ranks ranks{};
  bool oriented = false;  // the motions are in the frame of the reference, and are scored unturned
  std::string source{};   // as Ledger's
};

// `infer` and `evaluate` share a folder by design, and so a ledger: each then knows when the
// other's files are from earlier weights.
inline constexpr const char* kInferenceLedger = "infer";

enum class MotionFormat : std::uint8_t { text, safetensors };

std::unique_ptr<ResultWriter> motion_writer(const ResultOptions& options, MotionFormat format);

class ScoreWriter : public ResultWriter {
 public:
  // Of the proteins added, once no thread is adding; after finish(), by any rank.
  [[nodiscard]] virtual int total() const = 0;
  [[nodiscard]] virtual int successes() const = 0;
};

std::unique_ptr<ScoreWriter> score_writer(const ResultOptions& options,
                                          const std::string& command = kInferenceLedger);

}  // namespace seamoon
