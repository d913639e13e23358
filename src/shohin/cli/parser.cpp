#include "shohin/cli/parser.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "shohin/cli/config_file.h"
#include "shohin/cli/launcher.h"
#include "shohin/core/error.h"
#include "shohin/core/host.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/devices/cpu.h"
#include "shohin/devices/cuda.h"
#include "shohin/model/preprocessing.h"
#include "shohin/report/numbers.h"

namespace shohin::cli {
namespace {

template <class Number>
Number number_in(std::string_view word, Number least, Number most) {
  Number value{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error == std::errc() && end == word.end() && value >= least && value <= most) return value;
  throw InputError("'{}' is not a {}number from {} to {}", word, std::is_integral_v<Number> ? "whole " : "", least,
                   most);
}

/// A number and its unit, in any letter case.
double quantity(const std::string& word, const std::map<std::string, double>& units, std::string_view wanted,
                double most = 1e6) {
  const std::size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
  const auto unit = units.find(lower_case(CLI::detail::trim_copy(word.substr(digits))));
  if (unit == units.end()) throw InputError("'{}' is not {}", word, wanted);
  return unit->second * number_in(word.substr(0, digits), 0.001, most);
}

}  // namespace

Kind<std::string> text(std::string placeholder) {
  return {std::move(placeholder), [](const std::string& word) { return word; }};
}

Kind<Index> whole(Index least, Index most) {
  return {"N", [=](const std::string& word) { return number_in(word, least, most); }};
}

Kind<double> real(double least, double most) {
  return {"X", [=](const std::string& word) { return number_in(word, least, most); }};
}

Kind<double> duration() {
  return {"TIME", [](const std::string& word) {
            return quantity(word, {{"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}},
                            "a time such as 90s, 10m or 1.5h");
          }};
}

Kind<double> latency() {
  return {"TIME", [](const std::string& word) {
            return quantity(word, {{"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}},
                            "a time such as 15ms, 500us or 0.1s");
          }};
}

Kind<std::size_t> byte_count() {
  return {"SIZE", [](const std::string& word) {
            return static_cast<std::size_t>(
                quantity(word, {{"kb", 0x1p10}, {"mb", 0x1p20}, {"gb", 0x1p30}}, "a size such as 512MB or 1.5GB"));
          }};
}

Kind<Index> large_count() {
  return {"COUNT", [](const std::string& word) -> Index {
            // As the program prints them. Any other comma may be a decimal one, and is refused.
            std::string digits = word;
            std::erase(digits, ',');
            const bool is_grouped = grouped(std::strtoll(digits.c_str(), nullptr, 10)) == word;
            return std::llround(quantity(is_grouped ? digits : word, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}},
                                         "a count such as 500k or 1.5M", 9e9));
          }};
}

Kind<ImageSize> image_size() {
  return {"N|WxH", [](const std::string& word) {
            const std::size_t by = word.find_first_of("xX,");
            const auto side = [](const std::string& digits) { return number_in<Index>(digits, 1, kLargestInputSide); };
            return ImageSize{side(word.substr(0, by)), side(by == std::string::npos ? word : word.substr(by + 1))};
          }};
}

Kind<std::size_t> choice(std::vector<std::string> words) {
  return {fmt::format("{}", fmt::join(words, "|")), [words](const std::string& word) -> std::size_t {
            const auto found = std::ranges::find(words, lower_case(word));
            if (found == words.end()) throw InputError("'{}' is none of {}", word, fmt::join(words, ", "));
            return found - words.begin();
          }};
}

Kind<std::vector<float>> reals(double least, double most) {
  return {"X[,X,X]", [=](const std::string& words) {
            std::vector<float> values;
            for (const std::string& word : CLI::detail::split(words, ',')) {
              values.push_back(static_cast<float>(number_in(CLI::detail::trim_copy(word), least, most)));
            }
            return values;
          }};
}

Parser::Parser(const std::string& name, const std::string& summary, const std::string& examples)
    : name_(name), app_(std::make_unique<CLI::App>(summary, "shohin " + name)) {
  app_->footer("Examples:\n" + examples);
  app_->get_formatter()->column_width(32);
}

Parser::~Parser() = default;

void Parser::positional(const std::string& name, std::string& target, const std::string& help) {
  option(name, target, text(""), help);
  required_.push_back(name);
}

void Parser::positional(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
}

void Parser::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
  takers_[name] = [&target, read = choice({"false", "true"}).read](const std::string& word) {
    target = read(word) == 1;
  };
}

void Parser::add_option(const std::string& name, const std::string& placeholder, const std::string& help, Taker take) {
  takers_[name] = std::move(take);
  app_->add_option_function<std::string>(
          name, [this, name](const std::string& word) { give(name, word, ""); }, help)
      ->type_name(placeholder);
}

void Parser::give(const std::string& name, const std::string& word, const std::string& place) {
  try {
    takers_.at(name)(word);
  } catch (const InputError& error) {
    throw InputError("{}{}: {}", place, name, error.what());
  }
  std::erase(required_, name);
  words_[name] = word;
}

std::vector<std::string> Parser::typed() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : app_->parse_order()) names.push_back(option->get_name());
  return names;
}

std::optional<std::string> Parser::word_of(const std::string& name) const {
  return words_.contains(name) ? std::optional(words_.at(name)) : std::nullopt;
}

std::string Parser::settings_of(const std::vector<std::string>& options) const {
  std::string text;
  for (const std::string& option : options) {
    if (const auto word = word_of("--" + option)) text += fmt::format("{} = {}\n", option, toml_string(*word));
  }
  return text;
}

void Parser::apply_config(const std::string& path) {
  const auto on_command_line = [&](const std::string& name) { return app_->count(name) > 0; };
  for (const Setting& setting : read_config_file(path, name_)) {
    const std::string name = takers_.contains(setting.option) ? setting.option : "--" + setting.option;
    if (!takers_.contains(name) || name == "--config") {
      throw InputError("{}: `shohin {}` has no option '{}'", setting.place, name_, setting.option);
    }
    const bool overruled =
        std::ranges::count(alternatives_, name) > 0 && std::ranges::any_of(alternatives_, on_command_line);
    const bool for_another_device = on_command_line("--device") && name == (cuda_ ? "--isa" : "--precision");
    if (!on_command_line(name) && !overruled && !for_another_device) give(name, setting.value, setting.place + ": ");
  }
}

void Parser::parse(Arguments arguments) {
  option("--threads", threads_, whole(1, kMaxThreads),
         threads_ == 1 ? "Default: 1" : "Default: every core that the process may use");
  option("--device", cuda_, choice({"cpu", "cuda"}), "Default: cpu");
  option("--precision", tf32_, choice({"fp32", "tf32"}), "Of a GPU's products. Default: tf32 where it has that");
  option("--isa", isa_, choice(cpu_isas()), "The instruction set. Default: the first");
  flag("--json", json_, "Print the result as one JSON object");
  option("--config", config_, text("FILE"), "Read options from a TOML file; the command line wins");
  for (const std::string_view word : arguments) {
    // CLI11 would take the next word for its value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1) throw InputError("{} has no value", word);
  }
  try {
    app_->parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app_->help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see `shohin {} --help`", error.what(), name_);
  }
  if (config_) apply_config(std::string(*config_));
  if (!required_.empty()) throw InputError("{} is required; see `shohin {} --help`", required_[0], name_);
  if (cuda_ && isa_) throw InputError("--isa has no effect with --device cuda");
  if (!cuda_ && tf32_.value_or(false)) throw InputError("--precision tf32 needs --device cuda");
  if (is_shared_) ranks_ = join_ranks();
  if (ranks_->size() > 1 && threads_ == 0) threads_ = cores_for_each(*ranks_);
  // A missing GPU is better named before any work.
  if (cuda_) gpu_ = open_cuda({.tf32 = tf32_.value_or(true), .turn = ranks_->rank_on_machine()});
}

int Parser::threads() const { return threads_ > 0 ? threads_ : available_cores(); }

DevicePtr Parser::open_cpu() const { return shohin::open_cpu({threads(), isa_ ? cpu_isas()[*isa_] : ""}); }

}  // namespace shohin::cli
