#include "shohin/runtime/boundary.h"

#include <cstdio>

#include "shohin/core/blueprint.h"
#include "shohin/model/model_file.h"

namespace shohin::runtime {
namespace {

// An array, so that there is room for a message even when the memory has run out.
thread_local char last_error[1024];

shohin_status report(shohin_status status, const char* message, const char* path = nullptr, const char* remedy = "") {
  std::snprintf(last_error, sizeof last_error, "%s%s%s%s", path ? path : "", path ? ": " : "", message, remedy);
  return status;
}

}  // namespace

shohin_status report_exception(shohin_status bad_input, const char* path) noexcept {
  try {
    throw;
  } catch (const ArgumentError& error) {
    return report(SHOHIN_BAD_ARGUMENT, error.what());
  } catch (const FileError& error) {
    return report(SHOHIN_CANNOT_READ, error.what());
  } catch (const VersionError& error) {
    return report(SHOHIN_NEWER_MODEL, error.what(), path);
  } catch (const MemoryLimitError& error) {
    return report(SHOHIN_OUT_OF_MEMORY, error.what(), path, "; raise memory_limit if you trust the model");
  } catch (const MemoryError& error) {
    return report(SHOHIN_OUT_OF_MEMORY, error.what(), path);
  } catch (const InputError& error) {
    return report(bad_input, error.what(), path);
  } catch (const std::bad_alloc&) {
    return report(SHOHIN_OUT_OF_MEMORY, "out of memory");
  } catch (const std::range_error& error) {
    return report(SHOHIN_NOT_FINITE, error.what());
  } catch (const std::exception& error) {
    return report(SHOHIN_INTERNAL_ERROR, error.what());
  } catch (...) {
    return report(SHOHIN_INTERNAL_ERROR, "an unknown exception");
  }
}

}  // namespace shohin::runtime

const char* shohin_last_error() { return shohin::runtime::last_error; }

const char* shohin_version() { return SHOHIN_VERSION; }
