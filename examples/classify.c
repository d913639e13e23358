/* Runs a model on a photo or a raw camera frame with Shohin's runtime, and prints each task's result.
 *
 *   classify model.safetensors photo.ppm
 *   classify model.safetensors frame.raw 1920 1080 nv12
 */
#include <shohin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char* name;
  shohin_pixel_format format;
  size_t bits_per_pixel;
} kFormats[] = {{"rgb", SHOHIN_RGB, 24},   {"bgr", SHOHIN_BGR, 24},  {"rgba", SHOHIN_RGBA, 32},
                {"bgra", SHOHIN_BGRA, 32}, {"grey", SHOHIN_GREY, 8}, {"nv12", SHOHIN_NV12, 12},
                {"yuyv", SHOHIN_YUYV, 16}};

static void require(int condition, const char* subject, const char* problem) {
  if (condition) return;
  fprintf(stderr, "error: %s: %s\n", subject, problem);
  exit(EXIT_FAILURE);
}

static void check(shohin_status status) { require(status == SHOHIN_OK, "Shohin", shohin_last_error()); }

static int32_t side(const char* text) {
  const long pixels = strtol(text, NULL, 10);
  require(pixels > 0 && pixels <= 32768, text, "a width or height is 1 to 32768");
  return (int32_t)pixels;
}

/* In a real program a camera or a decoder fills the frame. `layout` is the width, height and format, or NULL for a PPM.
 */
static shohin_frame read_frame(const char* path, char** layout) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, path, "cannot open it");
  size_t known = 0;
  shohin_frame frame = {0};
  if (layout) {
    while (strcmp(layout[2], kFormats[known].name) != 0)
      require(++known < sizeof kFormats / sizeof *kFormats, layout[2], "there is no such format");
    frame.width = side(layout[0]);
    frame.height = side(layout[1]);
  } else {
    char width[8];
    char height[8];
    char end = 0;
    require(fscanf(file, "P6 %7[0-9] %7[0-9] 255%c", width, height, &end) == 3, path,
            "it is not a plain 8-bit P6 file");
    frame.width = side(width);
    frame.height = side(height);
  }
  const size_t size = (size_t)frame.width * (size_t)frame.height * kFormats[known].bits_per_pixel / 8;
  void* pixels = malloc(size);
  require(pixels && fread(pixels, size, 1, file) == 1, path, "it is shorter than a frame");
  fclose(file);
  frame.format = kFormats[known].format;
  frame.pixels = pixels;
  return frame;
}

static void print_central_class(shohin_context* context, const shohin_task* task, const shohin_frame* frame) {
  const size_t width = (size_t)frame->width;
  const size_t height = (size_t)frame->height;
  uint16_t* mask = calloc(width * height, sizeof *mask);
  require(mask != NULL, task->name, "there is no memory for its mask");
  check(shohin_get_mask(context, task->name, frame->width, frame->height, mask, width * height));
  printf("%s: %s at the centre\n", task->name, task->classes[mask[height / 2 * width + width / 2]]);
  free(mask);
}

static void print_result(shohin_context* context, const shohin_task* task, const shohin_frame* frame) {
  if (task->kind == SHOHIN_CLASSIFICATION) {
    shohin_classification best;
    check(shohin_get_classification(context, task->name, &best));
    printf("%s: %s %.6f\n", task->name, best.label, best.score);
  } else if (task->kind == SHOHIN_REGRESSION) {
    float value = 0;
    check(shohin_get_value(context, task->name, &value));
    printf("%s: %g\n", task->name, value);
  } else if (task->kind == SHOHIN_SEGMENTATION) {
    print_central_class(context, task, frame);
  } else if (task->kind == SHOHIN_DETECTION) {
    shohin_detections found;
    check(shohin_get_detections(context, task->name, 0, &found));
    for (const shohin_box* box = found.boxes; box < found.boxes + found.count; ++box)
      printf("%s: %s %.4f at %.1f %.1f %.1f %.1f\n", task->name, box->label, box->score, box->x1, box->y1, box->x2,
             box->y2);
  } else {
    shohin_tensor tensor;
    check(shohin_get_tensor(context, task->name, &tensor));
    printf("%s: %zu values, from %g\n", task->name, tensor.count, tensor.values[0]);
  }
}

int main(int argc, char** argv) {
  require(argc == 3 || argc == 6, "usage",
          "classify MODEL PHOTO.ppm | MODEL FRAME WIDTH HEIGHT rgb|bgr|rgba|bgra|grey|nv12|yuyv");
  shohin_model* model = NULL;
  shohin_context* context = NULL;
  check(shohin_model_open(argv[1], NULL, &model));
  check(shohin_context_create(model, NULL, &context));

  const shohin_frame frame = read_frame(argv[2], argc == 6 ? argv + 3 : NULL);
  check(shohin_run_frame(context, &frame));
  const shohin_model_info* info = shohin_model_describe(model);
  for (size_t i = 0; i < info->task_count; ++i) print_result(context, info->tasks[i], &frame);

  free((void*)frame.pixels);
  shohin_context_destroy(context);
  shohin_model_close(model);
  return EXIT_SUCCESS;
}
