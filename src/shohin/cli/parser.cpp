#include "shohin/cli/parser.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "shohin/core/error.h"
#include "shohin/core/host.h"
#include "shohin/datasets/folder.h"
#include "shohin/devices/cpu.h"
#include "shohin/model/preprocessing.h"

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
            const std::map<std::string, double> units{{"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
            const std::size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
            const auto unit = units.find(lower_case(CLI::detail::trim_copy(word.substr(digits))));
            if (unit == units.end()) throw InputError("'{}' is not a time such as 90s, 10m or 1.5h", word);
            return unit->second * number_in(word.substr(0, digits), 0.001, 1e6);
          }};
}

Kind<ImageSize> image_size() {
  return {"N|WxH", [](const std::string& word) {
            const std::size_t by = word.find_first_of("xX");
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

Parser::Parser(const std::string& name, const std::string& summary, const std::string& examples)
    : app_(std::make_unique<CLI::App>(summary, "shohin " + name)) {
  app_->footer("Examples:\n" + examples);
  app_->get_formatter()->column_width(32);
  app_->allow_config_extras(CLI::config_extras_mode::error);
}

Parser::~Parser() = default;

void Parser::positional(const std::string& name, std::string& target, const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
}

void Parser::positional(const std::string& name, std::vector<std::string>& target, const std::string& help) {
  app_->add_option(name, target, help)->required()->type_name("");
}

void Parser::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Parser::list(const std::string& name, std::vector<float>& target, const std::string& help) {
  app_->add_option(name, target, help)->delimiter(',')->allow_extra_args(false)->type_name("X[,X,X]");
}

void Parser::add_option(const std::string& name, const std::string& placeholder, const std::string& help,
                        std::function<void(const std::string&)> take) {
  const auto take_or_explain = [name, take = std::move(take)](const std::string& word) {
    try {
      take(word);
    } catch (const InputError& error) {
      throw InputError("{}: {}", name, error.what());
    }
  };
  app_->add_option_function<std::string>(name, take_or_explain, help)->type_name(placeholder);
}

void Parser::parse(Arguments arguments) {
  option("--threads", threads_, whole(1, kMaxThreads), "Default: every core that the process may use");
  option("--device", cuda_, choice({"cpu", "cuda"}), "This build has only cpu");
  option("--isa", isa_, text("NAME"), fmt::format("The instruction set: {}", fmt::join(cpu_isas(), ", ")));
  flag("--json", json_, "Print the result as one JSON object");
  app_->set_config("--config", "", "Read options from a TOML file; the command line wins")->type_name("FILE");
  try {
    app_->parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app_->help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see `{} --help`", error.what(), app_->get_name());
  }
  if (cuda_) throw InputError("--device: this build has no CUDA back end; use cpu");
}

int Parser::threads() const { return threads_ > 0 ? threads_ : available_cores(); }

DevicePtr Parser::open_device() const { return open_cpu({threads(), isa_}); }

}  // namespace shohin::cli
