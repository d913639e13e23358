#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

// The encoder that writes the tests' HEIC files leaks, and so does Clang's OpenMP.
extern "C" const char* __lsan_default_suppressions() { return "leak:libx265\nleak:libomp.so"; }  // NOLINT

// These load whole vectors, and drop the lanes that lie in another thread's part.
extern "C" const char* __tsan_default_suppressions() {  // NOLINT
  return "race:^load_every\nrace:^read$\nrace:^add_and_clamp<\nrace:^shuffle_runs<\nrace:^move_square<";
}
