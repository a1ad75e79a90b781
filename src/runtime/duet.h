/* Runs a model and a reference on matching inputs, and compares values of the two. */
#ifndef ONNXED_RUNTIME_DUET_H
#define ONNXED_RUNTIME_DUET_H

#include "runtime/feeder.h"
#include "runtime/pairing.h"

typedef struct {
    Model *model;
    Facts *facts;
    const char *name; /* For messages: "the file as opened". */
} Side;

typedef struct {
    bool varied;      /* No size is 1 and no two are alike, where the reference allows. */
    bool severed;     /* A cut's inputs are generated, not computed by the reference. */
    bool switches_on; /* As in Feeder. */
} Staging;

/* Fill in the first six fields. */
typedef struct {
    Job *job;
    const RunOptions *options;
    Side our_side, their_side;
    Pairing pairing;
    Staging staging;

    Feeder ours, theirs;
    bool has_cut_inputs;
} Duet;

/* Chooses the inputs of both. That runs the reference, if it has to compute some of ours. */
MUST_CHECK Status duet_start(Duet *duet, Fault *fault);

/* Each gives the data of `values`, which are ours and have counterparts, in `arena`. */
MUST_CHECK Status duet_run_theirs(Duet *duet, Arena *arena, ValueList values, Datum **data,
                                  Fault *fault);
MUST_CHECK Status duet_run_ours(Duet *duet, Arena *arena, ValueList values, bool whole,
                                Datum **data);

/* Leaves a notice for each input, and each of `outputs`, whose data is transposed on its way. */
void duet_report_layouts(const Duet *duet, ValueList outputs);

#endif
