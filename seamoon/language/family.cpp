#include "seamoon/language/family.h"

#include "kernels/error.h"

namespace seamoon::language {

std::string_view name_of(Family family) {
  constexpr std::string_view kNames[] = {"ProstT5", "ProtT5", "ESM-2"};
  return kNames[static_cast<int>(family)];
}

std::string_view embedding_model_of(Family family) {
  return family == Family::esm2 ? "ESM" : name_of(family);
}

std::vector<std::int32_t> tokenise(std::string_view sequence, Family family) {
  // A letter's token is its place here.
  constexpr std::string_view kT5 = "...ALGVSREDTIPKFQNYMHWCX",
                             kEsm = "....LAGVSERTIDPKQNFYMHWCXBUZO";
  constexpr int kAminoAcidsFollow = 149, kT5End = 1, kEsmStart = 0, kEsmEnd = 2;
  const bool is_esm = family == Family::esm2;
  const std::string_view letters = is_esm ? kEsm : kT5;
  require(!sequence.empty(), "a sequence has no residues");

  std::vector<std::int32_t> tokens;
  tokens.reserve(sequence.size() + 2);
  if (family != Family::prot_t5) tokens.push_back(is_esm ? kEsmStart : kAminoAcidsFollow);
  for (std::size_t i = 0; i < sequence.size(); ++i) {
    const auto letter = static_cast<char>(static_cast<unsigned char>(sequence[i]) & ~0x20U);
    require(letter >= 'A' && letter <= 'Z', "residue {} of a sequence is not a letter", i + 1);
    const std::size_t known = letters.find(letter);
    tokens.push_back(static_cast<int>(known != std::string_view::npos ? known : letters.find('X')));
  }
  tokens.push_back(is_esm ? kEsmEnd : kT5End);
  return tokens;
}

}  // namespace seamoon::language
