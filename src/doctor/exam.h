/* What the checks in this folder share. A failed allocation marks the arena and ends the exam. */
#ifndef ONNXED_DOCTOR_EXAM_H
#define ONNXED_DOCTOR_EXAM_H

#include "base/map.h"
#include "doctor/doctor.h"
#include "graph/names.h"
#include "graph/query.h"
#include "shape/facts.h"

typedef struct {
    Job *job;
    Arena *arena;
    Model *model;
    Facts *facts;
    const char *path;
    Target target;
    FindingList findings;
    int64_t least_ir; /* 0 until exam_least_ir has worked it out. */
    Map data_files;   /* The likeliest file for each lost one that was looked for. */
} Exam;

/* Each adds a finding, whose message is put after the name of its node or value. */
void exam_report_model(Exam *exam, Severity severity, const char *id, const char *format, ...)
    PRINTF_LIKE(4, 5);
void exam_report_node(Exam *exam, Node *node, Severity severity, const char *id, const char *format,
                      ...) PRINTF_LIKE(5, 6);
void exam_report_value(Exam *exam, Value *value, Severity severity, const char *id,
                       const char *format, ...) PRINTF_LIKE(5, 6);
void exam_adopt(Exam *exam, Problem problem);

/* Each adds a repair to the latest finding. The second is for one that may be refused. */
void exam_offer(Exam *exam, RepairKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void exam_attempt(Exam *exam, RepairKind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Offers to add `nodes`, written in ONNX text, and to give `node` the value `result` as an input.
 */
void exam_offer_input(Exam *exam, RepairKind kind, Node *node, size_t index, Str nodes, Str result);

/* Pieces of command lines. */
const char *exam_word(Exam *exam, Str text);
const char *exam_node(Exam *exam, const Node *node);
const char *exam_scope(Exam *exam,
                       const Graph *graph);       /* " --in SCOPE", or "" in the main graph. */
const char *exam_text_name(Exam *exam, Str name); /* As ONNX text spells it. */
/* A free name for a value that is to feed `node`. */
Str exam_new_name(Exam *exam, const Node *node, const char *role);

const Fact *exam_input_fact(const Exam *exam, const Node *node, size_t index);
/* The least IR version that goes with the opsets, functions and element types. */
int64_t exam_least_ir(Exam *exam);

/* The checks. */
void examine_problem(Exam *exam, Problem problem); /* One from the validity check. */
void examine_versions(Exam *exam);
void examine_interface(Exam *exam);
void examine_stored_sizes(Exam *exam, Graph *graph);
void examine_sizes(Exam *exam, Node *node);
void examine_ranks(Exam *exam, Node *node);
void examine_numbers(Exam *exam, Node *node);
void examine_doubles(Exam *exam);
void examine_for_tensorrt(Exam *exam, Node *node);
void examine_unused(Exam *exam, GraphList graphs);

#endif
