#include "runtime/allocations.h"

#include <atomic>
#include <cerrno>

namespace {

std::atomic<std::size_t> count, bytes;

void note(std::size_t size) {
  ++count;
  bytes += size;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): these are the C library's names.
extern "C" {
#ifdef SHOHIN_SANITIZED
void __sanitizer_malloc_hook(const void*, std::size_t size) { note(size); }
#else
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return note(size), __libc_malloc(size); }
void* calloc(std::size_t n, std::size_t size) noexcept { return note(n * size), __libc_calloc(n, size); }
void* realloc(void* old, std::size_t size) noexcept { return note(size), __libc_realloc(old, size); }
void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return note(size), __libc_memalign(alignment, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept { return memalign(alignment, size); }
int posix_memalign(void** memory, std::size_t alignment, std::size_t size) noexcept {
  *memory = memalign(alignment, size);
  return *memory ? 0 : ENOMEM;
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

namespace shohin::test {

Allocations allocations_during(const std::function<void()>& action) {
  const Allocations before{count, bytes};
  action();
  return {count - before.count, bytes - before.bytes};
}

}  // namespace shohin::test
