/* The families of operators. Each is defined in the file of its name. */
#ifndef ONNXED_SHAPE_OPS_FAMILIES_H
#define ONNXED_SHAPE_OPS_FAMILIES_H

#include "shape/ops/ops.h"

extern const OpFamily ops_arithmetic, ops_arrange, ops_attention, ops_attention_fused, ops_control,
    ops_convolution, ops_einsum, ops_generate, ops_index, ops_matmul, ops_ml, ops_normalize,
    ops_pad, ops_pool, ops_quantize, ops_recurrent, ops_reduce, ops_reshape, ops_resize, ops_search,
    ops_sequence, ops_signal, ops_slice, ops_strings, ops_training, ops_unary;

#endif
