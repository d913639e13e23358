/* Shohin's runtime: a frame in, named results out. Plain C99.
 *
 *   shohin_model* model;
 *   shohin_context* context;
 *   shohin_classification best;
 *   shohin_frame frame = {.pixels = pixels, .width = 1920, .height = 1080, .format = SHOHIN_NV12};
 *   if (shohin_model_open("model.safetensors", NULL, &model) || shohin_context_create(model, NULL, &context) ||
 *       shohin_run_frame(context, &frame) || shohin_get_classification(context, NULL, &best)) {
 *     puts(shohin_last_error());
 *   }
 *
 * Threads share a model, and each makes a context of its own. No call throws, exits or prints. Running and reading
 * results allocate nothing.
 *
 * Programs keep working with later versions. Initialise each struct that you pass in, so that the fields that you do
 * not name are zero: zero is always the default, and later versions take new fields from `reserved`. The library's own
 * descriptions may grow at their ends, and a new kind of task brings a new shohin_get_ function. */
#ifndef SHOHIN_H
#define SHOHIN_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum shohin_status {
  SHOHIN_OK = 0,
  SHOHIN_BAD_ARGUMENT = 1,
  SHOHIN_CANNOT_READ = 2,   /* The file is missing or unreadable. */
  SHOHIN_BAD_MODEL = 3,     /* It is no model, or is cut short or damaged. */
  SHOHIN_NEWER_MODEL = 4,   /* It needs a later version of this library. */
  SHOHIN_OUT_OF_MEMORY = 5, /* It needs more than there is, or than `memory_limit`. */
  SHOHIN_NOT_FINITE = 6,    /* The scores are not numbers. */
  SHOHIN_INTERNAL_ERROR = 7
} shohin_status;

/* Why the calling thread's last failed call failed. Never NULL. */
const char* shohin_last_error(void);

/* Such as "0.1.0". */
const char* shohin_version(void);

/* ---- Models ---- */

typedef struct shohin_model shohin_model;

typedef struct shohin_model_options {
  /* The most bytes that the file, or the weights and one context, may take. Default: 512 MB. */
  size_t memory_limit;
  /* "sse4", "avx2", "avx2-vnni", "avx512", "avx512-vnni", "neon" or "neon-dot". Default: the processor's best. */
  const char* isa;
  /* "cpu", the default, or "cuda" in a library that was built with it. */
  const char* device;
  /* Of a GPU's products: "fp32" or "tf32". Default: tf32 where the GPU has it. */
  const char* precision;
  uint64_t reserved[4];
} shohin_model_options;

/* Both check the model and pack its weights, and need neither the file nor the bytes afterwards. `options` may be NULL.
 * On failure `*model` is NULL. */
shohin_status shohin_model_open(const char* path, const shohin_model_options* options, shohin_model** model);
shohin_status shohin_model_open_memory(const void* bytes, size_t size, const shohin_model_options* options,
                                       shohin_model** model);

/* Its contexts stay usable. NULL is allowed. */
void shohin_model_close(shohin_model* model);

/* Each kind's results come from the function beside it. */
typedef enum shohin_task_kind {
  SHOHIN_CLASSIFICATION = 0,   /* shohin_get_classification */
  SHOHIN_TENSOR = 1,           /* shohin_get_tensor */
  SHOHIN_REGRESSION = 2,       /* shohin_get_value */
  SHOHIN_DENSE_REGRESSION = 3, /* shohin_get_maps */
  SHOHIN_SEGMENTATION = 4,     /* shohin_get_mask */
  SHOHIN_DETECTION = 5         /* shohin_get_detections */
} shohin_task_kind;

/* One of the network's outputs. */
typedef struct shohin_task {
  const char* name;
  int32_t kind; /* A shohin_task_kind. Later versions have more. */
  size_t class_count;
  const char* const* classes; /* UTF-8. */
  size_t rank;
  const int64_t* shape; /* Of the raw output. */
} shohin_task;

typedef struct shohin_model_info {
  const char* architecture;
  const char* isa;
  /* The network's input is (pixel / 255 - mean[c]) / std[c], in RGB order if it has three channels. */
  int32_t width, height, channels;
  const float* mean;
  const float* std;
  size_t task_count;
  const shohin_task* const* tasks;
  size_t weight_bytes; /* Shared by all contexts. */
} shohin_model_info;

/* Valid until the model is closed. NULL if `model` is. */
const shohin_model_info* shohin_model_describe(const shohin_model* model);

/* ---- Contexts ---- */

/* The working memory and the results of one run at a time. */
typedef struct shohin_context shohin_context;

typedef struct shohin_context_options {
  /* That work on each frame, the caller's included. Default: one for each core that the process may use. */
  int32_t threads;
  uint64_t reserved[7];
} shohin_context_options;

/* `options` may be NULL. On failure `*context` is NULL. Helper threads belong to the thread that calls this, so create
 * a context where it will run. */
shohin_status shohin_context_create(const shohin_model* model, const shohin_context_options* options,
                                    shohin_context** context);

/* NULL is allowed. */
void shohin_context_destroy(shohin_context* context);

/* ---- Running ---- */

typedef enum shohin_pixel_format {
  SHOHIN_RGB = 0,
  SHOHIN_BGR = 1,
  SHOHIN_RGBA = 2, /* The fourth byte is ignored, here and in BGRA. */
  SHOHIN_BGRA = 3,
  SHOHIN_GREY = 4,
  SHOHIN_NV12 = 5, /* Width and height are even. */
  SHOHIN_YUYV = 6  /* The width is even. */
} shohin_pixel_format;

typedef enum shohin_yuv_encoding {
  SHOHIN_BT601 = 0,           /* Y from 16 to 235, as most cameras give it. */
  SHOHIN_BT709 = 1,           /* The same range with the colours of HD video. */
  SHOHIN_FULL_RANGE_BT601 = 2 /* Y from 0 to 255, as in JPEG. */
} shohin_yuv_encoding;

typedef struct shohin_frame {
  const void* pixels;
  int32_t width, height; /* Any size, up to 32768 wide. It may change from frame to frame. */
  int32_t stride;        /* Bytes from one row to the next, in both planes of NV12. Default: no gaps. */
  int32_t format;        /* A shohin_pixel_format. */
  const void* chroma;    /* NV12's plane of U and V. Default: `height * stride` bytes after `pixels`. */
  int32_t yuv;           /* A shohin_yuv_encoding. */
  uint32_t reserved[7];
} shohin_frame;

/* Resizes and normalises the frame as training did, and runs the network. */
shohin_status shohin_run_frame(shohin_context* context, const shohin_frame* frame);

/* Runs the network on its own input: `count` normalised floats, as [channels][height][width]. */
shohin_status shohin_run_tensor(shohin_context* context, const float* values, size_t count);

/* ---- Results ----
 * `task` is a task's name, or NULL for the first. What a result points to belongs to the context, and is valid until
 * its next run. */

typedef struct shohin_classification {
  const char* label; /* The most probable class, */
  size_t index;      /* its position among the task's classes, */
  float score;       /* and its probability. */
  size_t class_count;
  const float* scores; /* The probability of each class. */
} shohin_classification;

shohin_status shohin_get_classification(shohin_context* context, const char* task, shohin_classification* result);

/* In the unit of the labels that it learnt from. */
shohin_status shohin_get_value(shohin_context* context, const char* task, float* value);

/* Both fill memory of yours, and stretch the result to `width` by `height` by nearest neighbour. Give the frame's size
 * for its own pixels. `count` is the length of the array, and must be just what the result takes. */

/* Each pixel's position among the task's classes, as [height][width]. */
shohin_status shohin_get_mask(shohin_context* context, const char* task, int32_t width, int32_t height,
                              uint16_t* classes, size_t count);
/* Values in the labels' unit, as [channels][height][width]. The task's `shape[1]` is the number of channels. */
shohin_status shohin_get_maps(shohin_context* context, const char* task, int32_t width, int32_t height, float* values,
                              size_t count);

typedef struct shohin_box {
  const char* label;
  size_t index; /* Among the task's classes. */
  float score;
  float x1, y1, x2, y2; /* In the frame's own pixels, counted from its top left corner. */
} shohin_box;

typedef struct shohin_detections {
  size_t count;            /* At most 1000. */
  const shohin_box* boxes; /* The best first. They also end with the next call of this function. */
} shohin_detections;

/* The boxes whose score reaches `threshold`, without duplicates. 0 is the threshold that training chose. */
shohin_status shohin_get_detections(shohin_context* context, const char* task, float threshold,
                                    shohin_detections* result);

typedef struct shohin_tensor {
  const float* values; /* Row-major. */
  size_t count;
  size_t rank;
  const int64_t* shape;
} shohin_tensor;

/* The network's raw output, for a task of any kind. Where the task has classes, these are logits. */
shohin_status shohin_get_tensor(shohin_context* context, const char* task, shohin_tensor* result);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
