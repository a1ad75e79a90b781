/* The runtimes that a model can be examined for, and their limits. */
#ifndef ONNXED_DOCTOR_TARGET_H
#define ONNXED_DOCTOR_TARGET_H

#include "base/job.h"

typedef enum { TARGET_ONNXRUNTIME, TARGET_TENSORRT } TargetKind;

typedef struct {
    TargetKind kind;
    char name[32];     /* "onnxruntime-1.16". */
    char title[32];    /* "ONNX Runtime 1.16". */
    int64_t newest_ir; /* 0 where the makers state no limit. */
    int64_t oldest_opset;
    int64_t newest_opset;
    int64_t newest_ml_opset;
    bool is_newest; /* The newest ONNX Runtime that onnxed knows. */
} Target;

/* Reads "onnxruntime-1.16", "onnxruntime" or "tensorrt". An empty name means the newest runtime. */
MUST_CHECK Status target_find(Job *job, Str name, Target *target);

#endif
