#include "seamoon/report/report.h"

#include <algorithm>

#include "seamoon/data/ledger.h"
#include "seamoon/report/section.h"

namespace seamoon::report {
namespace {

constexpr const char* kStyle =
#include "seamoon/report/report.css.inc"
    ;

constexpr std::array kAnalyses{success_section,  cumulative_section, bootstrap_section,
                               wilcoxon_section, agreement_section,  collectivity_section,
                               folds_section,    chance_section,     training_section};

// Each series has a colour and a stroke, and stands out in its section when pointed at.
Html series_style(std::size_t count) {
  constexpr const char* kStrokes[] = {"solid;--dash:none", "dashed;--dash:7 5",
                                      "dotted;--dash:1 5"};
  constexpr std::size_t kColours = 10;  // in report.css
  Html rules;
  for (std::size_t series = 0; series < count; ++series) {
    rules += html(
        ".s{0}{{--colour:var(--c{1});--stroke:{2}}}"
        "section:has(.series.s{0}:hover) .series:not(.s{0}){{opacity:0.15}}\n",
        series, series % kColours, kStrokes[series / kColours % std::size(kStrokes)]);
  }
  return rules;
}

Html card(std::string_view id, std::string_view title, const Html& links, const Html& body) {
  return html("<section class=\"card\" id=\"{}\"><h2>{} <small>{}</small></h2>\n{}</section>\n", id,
              title, links, body);
}

Html failure_card(const std::vector<std::string>& failures) {
  constexpr std::size_t kMostShown = 20;
  if (failures.empty()) return {};
  Html items;
  for (const std::string& failure :
       std::span(failures).first(std::min(kMostShown, failures.size()))) {
    items += html("<li>{}</li>", failure);
  }
  if (failures.size() > kMostShown) {
    items += html("<li>and {} more</li>", grouped(failures.size() - kMostShown));
  }
  return card("failures", "Some input could not be read", {},
              html("<p>Everything below is without it.</p><ul>{}</ul>", items));
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string contents_of(const Study& study) {
  std::string methods = fmt::format("{} on {}", counted(study.methods.size(), "method"),
                                    counted(study.proteins.size(), "protein"));
  std::string runs = counted(study.runs.size(), "training run");
  return study.runs.empty() ? methods : study.methods.empty() ? runs : methods + " · " + runs;
}

Html page_of(const Study& study, const std::vector<Section>& sections) {
  Html menu, cards = failure_card(study.failures), gaps, files;
  if (study.methods.empty()) {
    gaps += html(
        "<li>The analyses of scores. Give each method as <code>LABEL=FILE</code>, with the "
        "<code>pairs.csv</code> of <code>seamoon evaluate</code>.</li>");
  }
  for (const Section& section : sections) {
    for (const Html& gap : section.left_out) gaps += html("<li>{}</li>\n", gap);
    if (section.body.markup.empty()) continue;
    Html links;
    for (const Csv& table : section.tables) links += html(R"(<a href="{0}">{0}</a> )", table.name);
    menu += html(R"(<a href="#{}">{}</a>)", section.id, section.title);
    cards += card(section.id, section.title, links, section.body);
  }
  if (!gaps.markup.empty()) {
    menu += html(R"(<a href="#left-out">Left out</a>)");
    cards += card("left-out", "Left out, and how to get it", {}, html("<ul>{}</ul>", gaps));
  }
  for (const Path& file : study.files) files += html("<li>{}</li>", file.string());
  return html(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="seamoon report">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Report · seamoon</title>
<style>
{}{}{}</style>
</head>
<body>
<header>
<h1>seamoon <span>{}</span></h1>
<p>The analyses of the SeaMoon paper, by Lombard and colleagues.</p>
</header>
<nav>{}</nav>
<main>
{}<details><summary>Made by seamoon {}, with seed {}, from {}</summary><ul>{}</ul></details>
</main>
</body>
</html>
)",
              Html{std::string(page_theme())}, Html{kStyle},
              series_style(study.methods.size() + study.runs.size()), contents_of(study), menu,
              cards, SEAMOON_VERSION, study.seed, counted(study.files.size(), "file"), files);
}

}  // namespace

void write_report(const Study& study, const Path& folder) {
  std::vector<Section> sections(kAnalyses.size());
  for (std::size_t i = 0; i < sections.size(); ++i) sections[i] = kAnalyses[i](study);
  const Ledger ledger(folder, "report");
  std::vector<Ledger::File> files{{folder / "index.html", page_of(study, sections).markup}};
  std::vector<Path> without_rows;  // one that is there would pass for this report's
  for (Section& section : sections) {
    for (Csv& table : section.tables) {
      if (table.has_rows) {
        files.push_back({folder / table.name, std::move(table.text)});
      } else {
        ledger.require_free(without_rows.emplace_back(folder / table.name));
      }
    }
  }
  make_directories(folder);
  ledger.write(files);
  for (const Path& path : without_rows) ledger.remove(path);
  ledger.close();
}

}  // namespace seamoon::report
