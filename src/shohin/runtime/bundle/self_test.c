/* Runs frames through the model, and compares every output with what the trainer's machine computed.
 *
 * The data is little-endian. It starts with the number of frames. Each has a width, a height and its RGB bytes; then,
 * for each task, the raw output, and for a classification the scores. Each of those is a length and that many floats.
 */
#include <math.h>
#include <shohin.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the largest value. Other instruction sets add in another order, which moves the last digits. */
static const double kTolerance = 1e-3;

static void require(int condition, const char* problem) {
  if (condition) return;
  fprintf(stderr, "FAILED: %s\n", problem);
  exit(EXIT_FAILURE);
}

static void check(shohin_status status) { require(status == SHOHIN_OK, shohin_last_error()); }

static void read_exactly(FILE* data, void* to, size_t size) {
  require(to && fread(to, size, 1, data) == 1, "the test's data is damaged; copy the bundle again");
}

static int32_t read_count(FILE* data) {
  int32_t count = 0;
  read_exactly(data, &count, sizeof count);
  require(count > 0, "the test's data is damaged; copy the bundle again");
  return count;
}

/* The largest difference from the data's next values, as a share of the largest of them. */
static double difference(FILE* data, const float* actual, size_t count) {
  require((size_t)read_count(data) == count, "the test's data is for another model");
  double worst = 0;
  double largest = 1e-30;
  for (size_t i = 0; i < count; ++i) {
    float expected = 0;
    read_exactly(data, &expected, sizeof expected);
    worst = isfinite(actual[i] - expected) ? fmax(worst, fabsf(actual[i] - expected)) : INFINITY;
    largest = fmax(largest, fabsf(expected));
  }
  return isinf(worst) ? worst : worst / largest;
}

static double test_frame(FILE* data, const shohin_model_info* info, shohin_context* context) {
  shohin_frame frame = {.format = SHOHIN_RGB};
  frame.width = read_count(data);
  frame.height = read_count(data);
  const size_t size = (size_t)frame.width * (size_t)frame.height * 3;
  void* pixels = malloc(size);
  read_exactly(data, pixels, size);
  frame.pixels = pixels;
  check(shohin_run_frame(context, &frame));
  free(pixels);

  double worst = 0;
  for (size_t i = 0; i < info->task_count; ++i) {
    shohin_tensor output;
    check(shohin_get_tensor(context, info->tasks[i]->name, &output));
    worst = fmax(worst, difference(data, output.values, output.count));
    if (info->tasks[i]->kind != SHOHIN_CLASSIFICATION) continue;
    shohin_classification best;
    check(shohin_get_classification(context, info->tasks[i]->name, &best));
    worst = fmax(worst, difference(data, best.scores, best.class_count));
  }
  return worst;
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: self_test MODEL DATA");
  shohin_model* model = NULL;
  shohin_context* context = NULL;
  check(shohin_model_open(argv[1], NULL, &model));
  check(shohin_context_create(model, NULL, &context));
  const shohin_model_info* info = shohin_model_describe(model);
  FILE* data = fopen(argv[2], "rb");
  require(data != NULL, "cannot open the test's data");

  const int32_t frames = read_count(data);
  double worst = 0;
  for (int32_t i = 0; i < frames; ++i) worst = fmax(worst, test_frame(data, info, context));
  printf("%d frames with %s: the outputs differ by at most %.1e of their largest\n", frames, info->isa, worst);
  require(worst <= kTolerance, "these are not the trainer's answers");
  puts("passed");

  fclose(data);
  shohin_context_destroy(context);
  shohin_model_close(model);
  return EXIT_SUCCESS;
}
