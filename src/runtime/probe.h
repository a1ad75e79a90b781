/* Looks at what values hold, running no more of the model than they need. */
#ifndef ONNXED_RUNTIME_PROBE_H
#define ONNXED_RUNTIME_PROBE_H

#include "runtime/feeder.h"

/* Gives the type and spread of each value. One inside an If is seen only if its branch is taken. */
MUST_CHECK Status probe_values(Feeder *feeder, const RuntimeOptions *options, ValueList values,
                               Datum **data);

/* The same for each output of a node of the main graph that can run. What stops the others is left
 * as notices. */
MUST_CHECK Status probe_everything(Feeder *feeder, const RuntimeOptions *options, ValueList *values,
                                   Datum **data);

#endif
