// All that a program needs to write, train, save and run a network.
#pragma once

#include "shohin/core/error.h"
#include "shohin/datasets/batcher.h"
#include "shohin/devices/cuda.h"
#include "shohin/devices/eval.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/layers.h"
#include "shohin/nn/losses.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/nn/zoo.h"
#include "shohin/optim/moving_average.h"
#include "shohin/train/session.h"
