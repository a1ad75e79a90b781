/* Moves the channel axis of a model's input or output. */
#ifndef ONNXED_REWRITE_LAYOUT_H
#define ONNXED_REWRITE_LAYOUT_H

#include "graph/journal.h"

typedef enum { LAYOUT_CHANNELS_FIRST, LAYOUT_CHANNELS_LAST } Layout;

/* Takes `value` to have the other layout now, and gives it this one through a Transpose. It keeps
 * its name. Any rank from 3 up will do. */
MUST_CHECK Status layout_convert(Edit *edit, Value *value, Layout layout);

#endif
