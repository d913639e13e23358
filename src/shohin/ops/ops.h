// Every op that a network is written in.
#pragma once

#include "shohin/ops/batch_norm.h"
#include "shohin/ops/convolution.h"
#include "shohin/ops/dropout.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/gradient.h"
#include "shohin/ops/matmul.h"
#include "shohin/ops/pooling.h"
#include "shohin/ops/rearrange.h"
#include "shohin/ops/reduce.h"
#include "shohin/ops/resize.h"
#include "shohin/ops/softmax.h"
