/* Explains an unknown shape: the node where knowledge stopped, and the way past it. */
#ifndef ONNXED_SHAPE_WHY_H
#define ONNXED_SHAPE_WHY_H

#include "shape/facts.h"

typedef struct {
    CauseKind kind;     /* CAUSE_NONE if the shape is known. Never CAUSE_OMITTED. */
    const Node *node;   /* NULL if the shape is known, or knowledge stops at an input. */
    const Value *value; /* The first value that is unknown. */
    Str reason;         /* One sentence, without a full stop, that names the node. */
    Str fix;            /* A command line, perhaps with sizes to fill in; may be empty. */
} Explanation;

/* Cheap enough for each key press. The texts lie in `arena`, which a failed allocation marks. */
Explanation why_unknown(const Facts *facts, Arena *arena, const Value *value);

#endif
