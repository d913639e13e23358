/* Measures the runtime as a camera program uses it: from the file to the first result, a 1080p frame in each format,
 * memory, and the processor time that it takes while idle.
 *
 *   build/bench/bench_runtime MODEL THREADS [FRAME.rgb]
 *
 * A detector needs a real frame, as 640x480 raw RGB, to have boxes to decode.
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

static float* tensor;
static size_t tensor_count;
static int detects;

/* Without a frame, the network alone. */
static double time_frame(shohin_context* context, const shohin_frame* frame) {
  const double start = now();
  shohin_tensor result;
  shohin_detections found;
  check(frame ? shohin_run_frame(context, frame) : shohin_run_tensor(context, tensor, tensor_count));
  check(frame && detects ? shohin_get_detections(context, NULL, 0, &found) : shohin_get_tensor(context, NULL, &result));
  return now() - start;
}

static double median_time(shohin_context* context, const shohin_frame* frame) {
  double times[kRuns];
  for (int i = 0; i < kRuns; ++i) times[i] = time_frame(context, frame);
  qsort(times, kRuns, sizeof *times, ascending);
  return times[kRuns / 2];
}

/* The two take turns, so that a busy spell falls on both. */
static void time_what_surrounds_the_network(shohin_context* context, const shohin_frame* frame) {
  enum { kTurns = 301 };
  double whole[kTurns];
  double network[kTurns];
  for (int i = 0; i < kTurns; ++i) whole[i] = time_frame(context, frame), network[i] = time_frame(context, NULL);
  qsort(whole, kTurns, sizeof *whole, ascending);
  qsort(network, kTurns, sizeof *network, ascending);
  printf("640x480 rgb   %.2f ms, of which %.1f%% is not the network\n", whole[kTurns / 2],
         100 * (1 - network[kTurns / 2] / whole[kTurns / 2]));
}

static double time_used_in_a_pause(void) {
  const double start = milliseconds(CLOCK_PROCESS_CPUTIME_ID);
  nanosleep(&(struct timespec){.tv_nsec = 250000000}, NULL);
  return milliseconds(CLOCK_PROCESS_CPUTIME_ID) - start;
}

int main(int argc, char** argv) {
  if (argc < 3) return fputs("usage: bench_runtime MODEL THREADS [FRAME.rgb]\n", stderr), EXIT_FAILURE;
  static unsigned char pixels[kWidth * kHeight * 4];
  for (size_t i = 0; i < sizeof pixels; ++i) pixels[i] = (unsigned char)(i * 7);
  shohin_frame frame = {.pixels = pixels, .width = kWidth, .height = kHeight, .format = SHOHIN_NV12};
  const shohin_context_options options = {.threads = (int32_t)strtol(argv[2], NULL, 10)};
  const double before = megabytes("VmRSS:");

  shohin_model* model = NULL;
  shohin_context* context = NULL;
  const double start = now();
  check(shohin_model_open(argv[1], NULL, &model));
  const shohin_model_info* info = shohin_model_describe(model);
  detects = info->tasks[0]->kind == SHOHIN_DETECTION;
  const double opened = now();
  check(shohin_context_create(model, &options, &context));
  const double created = now();
  const double first = time_frame(context, &frame);
  printf("first result  %.1f ms: open %.1f, context %.1f, frame %.1f\n", created + first - start, opened - start,
         created - opened, first);
  printf("memory        %.1f MB more, and %.1f at the peak\n", megabytes("VmRSS:") - before,
         megabytes("VmHWM:") - before);

  const shohin_frame fitted = {.pixels = pixels, .width = info->width, .height = info->height};
  if (info->width * info->height <= kWidth * kHeight) printf("no resizing   %.4g ms\n", median_time(context, &fitted));
  const char* const names[] = {"rgb", "bgr", "rgba", "bgra", "grey", "nv12", "yuyv"};
  for (frame.format = 0; frame.format <= SHOHIN_YUYV; ++frame.format)
    printf("1080p %-7s %.2f ms\n", names[frame.format], median_time(context, &frame));

  tensor_count = (size_t)info->width * (size_t)info->height * (size_t)info->channels;
  tensor = calloc(tensor_count, sizeof *tensor);
  FILE* photo = argc > 3 ? fopen(argv[3], "rb") : NULL;
  if (argc > 3 && (!photo || fread(pixels, (size_t)640 * 480 * 3, 1, photo) != 1))
    return fputs("no 640x480 RGB frame\n", stderr), EXIT_FAILURE;
  if (photo) fclose(photo);
  time_what_surrounds_the_network(context, &(shohin_frame){.pixels = pixels, .width = 640, .height = 480});
  free(tensor);

  const double settling = time_used_in_a_pause();
  printf("idle          %.2f ms of processor time in the first 250 ms, %.2f in the next\n", settling,
         time_used_in_a_pause());
  shohin_context_destroy(context);
  shohin_model_close(model);
  return EXIT_SUCCESS;
}
