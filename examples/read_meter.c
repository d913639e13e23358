/* Reads a meter from left to right, with a detector whose classes are its digits.
 *
 *   read_meter model.safetensors photo.ppm
 */
#include <shohin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMostDigits = 32 };

static void require(int condition, const char* problem) {
  if (condition) return;
  fprintf(stderr, "error: %s\n", problem);
  exit(EXIT_FAILURE);
}

static void check(shohin_status status) { require(status == SHOHIN_OK, shohin_last_error()); }

/* In a real program a camera fills the frame. */
static shohin_frame read_ppm(const char* path) {
  FILE* file = fopen(path, "rb");
  char width[5];
  char height[5];
  char end = 0;
  require(file && fscanf(file, "P6 %4[0-9] %4[0-9] 255%c", width, height, &end) == 3, "the photo is no 8-bit P6 file");
  shohin_frame frame = {.width = (int32_t)strtol(width, NULL, 10), .height = (int32_t)strtol(height, NULL, 10)};
  const size_t size = (size_t)frame.width * (size_t)frame.height * 3;
  void* pixels = malloc(size + 1);
  require(pixels && fread(pixels, size, 1, file) == 1, "the photo is cut short");
  fclose(file);
  frame.pixels = pixels;
  return frame;
}

static int from_the_left(const void* a, const void* b) {
  const shohin_box* first = a;
  const shohin_box* second = b;
  const float ahead = (first->x1 + first->x2) - (second->x1 + second->x2);
  return (ahead > 0) - (ahead < 0);
}

int main(int argc, char** argv) {
  require(argc == 3, "usage: read_meter MODEL PHOTO.ppm");
  shohin_model* model = NULL;
  shohin_context* context = NULL;
  check(shohin_model_open(argv[1], NULL, &model));
  check(shohin_context_create(model, NULL, &context));

  const shohin_frame frame = read_ppm(argv[2]);
  shohin_detections found;
  check(shohin_run_frame(context, &frame));
  check(shohin_get_detections(context, NULL, 0, &found));
  require(found.count > 0 && found.count <= kMostDigits, "the photo shows no meter");

  shohin_box digits[kMostDigits];
  memcpy(digits, found.boxes, found.count * sizeof *digits);
  qsort(digits, found.count, sizeof *digits, from_the_left);
  for (size_t i = 0; i < found.count; ++i) fputs(digits[i].label, stdout);
  printf(", with scores of at least %.2f\n", found.boxes[found.count - 1].score);

  free((void*)frame.pixels);
  shohin_context_destroy(context);
  shohin_model_close(model);
  return EXIT_SUCCESS;
}
