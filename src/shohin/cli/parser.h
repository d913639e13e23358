// A command's options. It keeps CLI11, which is slow to compile, to one file.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "shohin/cli/commands.h"
#include "shohin/core/device.h"
#include "shohin/model/image.h"
#include "shohin/train/ranks.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace shohin::cli {

/// How an option reads its text. `read` throws an InputError on text that does not suit it.
template <class T>
struct Kind {
  std::string placeholder;
  std::function<T(const std::string&)> read;
};

Kind<std::string> text(std::string placeholder);
Kind<Index> whole(Index least, Index most = kMaxElements);
Kind<double> real(double least, double most);
/// Separated by commas.
Kind<std::vector<float>> reals(double least, double most);
/// "90s", "10m", "1.5h", in seconds.
Kind<double> duration();
/// "15ms", "500us", "0.1s", in seconds.
Kind<double> latency();
/// "512MB", "1.5GB".
Kind<std::size_t> byte_count();
/// "250000", "250,000", "250k", "1.5M", "2G".
Kind<Index> large_count();
/// "32" or "320x240".
Kind<ImageSize> image_size();
/// The position of one of these words, in any letter case.
Kind<std::size_t> choice(std::vector<std::string> words);
template <std::size_t N>
Kind<std::size_t> choice(const std::array<const char*, N>& words) {
  return choice({words.begin(), words.end()});
}

class Parser {
 public:
  /// Every command gets --threads, --device, --precision, --isa, --json and --config.
  Parser(const std::string& name, const std::string& summary, const std::string& examples);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  void positional(const std::string& name, std::string& target, const std::string& help);
  void positional(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void flag(const std::string& name, bool& target, const std::string& help);
  /// Options that replace each other: one on the command line overrules all of them in a file.
  void alternatives(std::vector<std::string> names) { alternatives_ = std::move(names); }

  // Before parsing.
  void default_to_one_thread() { threads_ = 1; }
  /// Under a launcher, parsing then joins the other ranks.
  void share_among_ranks() { is_shared_ = true; }

  /// `target` may be an optional, and of any type that a T can be cast to.
  template <class T, class Target>
  void option(const std::string& name, Target& target, const Kind<T>& kind, const std::string& help) {
    add_option(name, kind.placeholder, help,
               [&target, read = kind.read](const std::string& word) { assign(target, read(word)); });
  }

  /// Throws an InputError, or HelpShown.
  void parse(Arguments);
  /// As --config. An option may call it as it reads its text.
  void use_config(std::string path) { config_ = std::move(path); }

  /// The options and positionals on the command line.
  std::vector<std::string> typed() const;
  /// An option's text, from there or from a file.
  std::optional<std::string> word_of(const std::string& name) const;

  /// Those of these options that were given, named without their dashes, in the form that --config reads.
  std::string settings_of(const std::vector<std::string>& options) const;

  const std::string& name() const { return name_; }
  const RanksPtr& ranks() const { return ranks_; }
  bool json() const { return json_; }
  int threads() const;
  DevicePtr open_cpu() const;
  DevicePtr open_device() const { return gpu_ ? gpu_ : open_cpu(); }

 private:
  using Taker = std::function<void(const std::string&)>;

  template <class Target, class T>
  static void assign(Target& target, T value) {
    target = static_cast<Target>(std::move(value));
  }
  template <class Target, class T>
  static void assign(std::optional<Target>& target, T value) {
    target = static_cast<Target>(std::move(value));
  }

  void add_option(const std::string& name, const std::string& placeholder, const std::string& help, Taker);
  void give(const std::string& name, const std::string& word, const std::string& place);
  void apply_config(const std::string& path);

  RanksPtr ranks_ = alone();
  bool is_shared_ = false;
  std::string name_;
  std::unique_ptr<CLI::App> app_;
  std::map<std::string, Taker> takers_;
  std::map<std::string, std::string> words_;
  std::vector<std::string> required_, alternatives_;
  std::optional<std::string> config_;
  bool json_ = false;
  bool cuda_ = false;
  std::optional<bool> tf32_;
  DevicePtr gpu_;
  int threads_ = 0;
  std::optional<std::size_t> isa_;
};

}  // namespace shohin::cli
