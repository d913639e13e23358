/* Measures the runtime as a camera program uses it: from the file to the first result, a 1080p frame in each format,
 * memory, and the processor time that it takes while idle.
 *
 *   build/bench/bench_runtime MODEL THREADS
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <shohin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kWidth = 1920, kHeight = 1080, kRuns = 15 };

static void check(shohin_status status) {
  if (status == SHOHIN_OK) return;
  fprintf(stderr, "error: %s\n", shohin_last_error());
  exit(EXIT_FAILURE);
}

static double milliseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double now(void) { return milliseconds(CLOCK_MONOTONIC); }

static double megabytes(const char* key) {
  FILE* file = fopen("/proc/self/status", "r");
  double kibibytes = 0;
  for (char line[256]; file && fgets(line, sizeof line, file);) {
    if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtod(line + strlen(key), NULL);
  }
  if (file) fclose(file);
  return kibibytes / 1024;
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static double time_frame(shohin_context* context, const shohin_frame* frame) {
  const double start = now();
  shohin_tensor result;
  check(shohin_run_frame(context, frame));
  check(shohin_get_tensor(context, NULL, &result));
  return now() - start;
}

static double median_time(shohin_context* context, const shohin_frame* frame) {
  double times[kRuns];
  for (int i = 0; i < kRuns; ++i) times[i] = time_frame(context, frame);
  qsort(times, kRuns, sizeof *times, ascending);
  return times[kRuns / 2];
}

static double time_used_in_a_pause(void) {
  const double start = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
  nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
  return milliseconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

int main(int argc, char** argv) {
  if (argc != 3) return fputs("usage: bench_runtime MODEL THREADS\n", stderr), EXIT_FAILURE;
  static unsigned char pixels[kWidth * kHeight * 4];
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (unsigned char)(i * 7);
  shohin_frame frame = {.pixels = pixels, .width = kWidth, .height = kHeight, .format = SHOHIN_NV12};
  const shohin_context_options options = {.threads = (int32_t)strtol(argv[2], NULL, 10)};
  const double before = megabytes("VmRSS:");

  shohin_model* model = NULL;
  shohin_context* context = NULL;
  const double start = now();
  check(shohin_model_open(argv[1], NULL, &model));
  const double opened = now();
  check(shohin_context_create(model, &options, &context));
  const double created = now();
  const double first = time_frame(context, &frame);
  printf("first result  %.1f ms: open %.1f, context %.1f, frame %.1f\n", created + first - start, opened - start,
         created - opened, first);
  printf("memory        %.1f MB more, and %.1f at the peak\n", megabytes("VmRSS:") - before,
         megabytes("VmHWM:") - before);

  const shohin_model_info* info = shohin_model_describe(model);
  const shohin_frame fitted = {.pixels = pixels, .width = info->width, .height = info->height};
  if (info->width * info->height <= kWidth * kHeight) printf("no resizing   %.2f ms\n", median_time(context, &fitted));
  const char* const names[] = {"rgb", "bgr", "rgba", "bgra", "grey", "nv12", "yuyv"};
  for (frame.format = 0; frame.format <= SHOHIN_YUYV; ++frame.format)
    printf("1080p %-7s %.2f ms\n", names[frame.format], median_time(context, &frame));

  const double settling = time_used_in_a_pause();
  printf("idle          %.2f ms of processor time in the first 250 ms, %.2f in the next\n", settling,
         time_used_in_a_pause());
  shohin_context_destroy(context);
  shohin_model_close(model);
  return EXIT_SUCCESS;
}
