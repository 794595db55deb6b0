#include "seamoon/report/section.h"

#include <array>
#include <charconv>

#include "engine/io/table.h"

namespace seamoon::report {
namespace {

constexpr const char* kDash = "–";

}  // namespace

void Csv::append(std::string_view cell) { (text += csv_text(cell)) += ','; }

void Csv::append(double cell) {
  std::array<char, sizeof "-1.234567890e-100"> digits{};
  char *const first = digits.data(), *const end = first + digits.size();
  if (std::isfinite(cell))  // as printf's %.10g, in a third of fmt's time
    text.append(first, std::to_chars(first, end, cell, std::chars_format::general, 10).ptr);
  text += ',';
}

std::string series_class(std::size_t series) { return fmt::format("series s{}", series); }

Html keyed(std::size_t series, std::string_view label) {
  return html(R"(<span class="key {}">{}</span>)", series_class(series), label);
}

Html legend_of(const std::vector<Method>& methods) {
  Html keys;
  for (std::size_t m = 0; m < methods.size(); ++m) keys += keyed(m, methods[m].source.label);
  return html(R"(<p class="legend">{}</p>)", keys);
}

Html table_of(std::string_view corner, const Html& head, const Html& rows) {
  return html(R"(<div class="scroll"><table><thead><tr><th>{}</th>{}</tr></thead>)"
              "<tbody>\n{}</tbody></table></div>\n",
              corner, head, rows);
}

Html row_of(std::size_t series, std::string_view label, const Html& cells) {
  return html("<tr class=\"s{}\"><th>{}</th>{}</tr>\n", series, keyed(series, label), cells);
}

Html bar(double from, double to, std::string_view kind) {
  if (!std::isfinite(from + to)) return {};
  return html(R"(<i class="{}" style="left:{:.1f}%;width:{:.1f}%"></i>)", kind, 100 * from,
              100 * (to - from));
}

std::string grouped(double count) {
  if (!std::isfinite(count)) return kDash;
  std::string digits = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(digits) - 3; at > (count < 0 ? 1 : 0); at -= 3)
    digits.insert(at, 1, ',');
  return digits;
}

std::string percent(double share) {
  return std::isfinite(share) ? fmt::format("{:.1f}%", 100 * share) : kDash;
}

std::string decimal(double value, int places) {
  if (!std::isfinite(value)) return kDash;
  const std::string size = fmt::format("{:.{}f}", std::abs(value), places);
  return value < 0 && size.find_first_not_of("0.") != std::string::npos ? "−" + size : size;
}

Html p_value(double p) {
  if (std::isnan(p)) return html("p {}", kDash);
  if (p >= 0.001) return html("p = {:.2g}", p);
  if (p < 1e-300) return html("p &lt; 10<sup>−300</sup>");
  const std::string text = fmt::format("{:.1e}", p);  // as "5.1e-08"
  return html("p = {}×10<sup>−{}</sup>", text.substr(0, 3), std::stoi(text.substr(5)));
}

}  // namespace seamoon::report
