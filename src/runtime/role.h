/* Tells from an input's name and readers what sort of data the model expects in it. */
#ifndef ONNXED_RUNTIME_ROLE_H
#define ONNXED_RUNTIME_ROLE_H

#include "shape/facts.h"

typedef enum {
    ROLE_NORMAL,    /* Standard normal numbers. */
    ROLE_POSITIVE,  /* The same without their signs, for a root or a logarithm. */
    ROLE_RANGE,     /* Integers from `low` to `high`: token ids, a mask of ones. */
    ROLE_POSITIONS, /* 0, 1, 2... along the last axis. */
    ROLE_LENGTH,    /* The length of the sequences in the other inputs. */
    ROLE_TARGET,    /* A target that any Reshape accepts: ones, then -1. */
    ROLE_SWITCH,    /* One boolean, which is likely to choose a branch. */
} RoleKind;

typedef struct {
    RoleKind kind;
    int64_t low, high;
} Role;

/* `elem` and `count` are those of the tensor that is to be made. */
MUST_CHECK Status role_of_input(Arena *scratch, const Facts *facts, Value *input, ElemType elem,
                                int64_t count, Role *role);

#endif
