/* The core edits. Each is the command of onnxed-commands(7) that it names, and one step for undo.
 * onnxed_exec() runs all the others. */
#ifndef ONNXED_EDIT_H
#define ONNXED_EDIT_H

#include "types.h"

/* cut: keeps what computes `to` from `from`. An empty list stands for the inputs or the outputs. */
ONNXED_API onnxed_status onnxed_cut(onnxed_model *model, const onnxed_value *from,
                                    uint64_t from_count, const onnxed_value *to, uint64_t to_count);

/* delete: removes a node and joins its users to its first data input. */
ONNXED_API onnxed_status onnxed_node_delete(onnxed_model *model, onnxed_node node);

/* rename. */
ONNXED_API onnxed_status onnxed_value_rename(onnxed_model *model, onnxed_value value,
                                             const char *name);
ONNXED_API onnxed_status onnxed_node_rename(onnxed_model *model, onnxed_node node,
                                            const char *name);

/* domain, where a `version` of 0 keeps the imported one or else means 1; and optype. */
ONNXED_API onnxed_status onnxed_node_set_domain(onnxed_model *model, onnxed_node node,
                                                const char *domain, int64_t version);
ONNXED_API onnxed_status onnxed_node_set_op(onnxed_model *model, onnxed_node node, const char *op);

/* attr. */
ONNXED_API onnxed_status onnxed_node_set_int(onnxed_model *model, onnxed_node node,
                                             const char *name, int64_t value);
ONNXED_API onnxed_status onnxed_node_set_ints(onnxed_model *model, onnxed_node node,
                                              const char *name, const int64_t *values,
                                              uint64_t count);
ONNXED_API onnxed_status onnxed_node_set_float(onnxed_model *model, onnxed_node node,
                                               const char *name, float value);
ONNXED_API onnxed_status onnxed_node_set_string(onnxed_model *model, onnxed_node node,
                                                const char *name, const char *value);
ONNXED_API onnxed_status onnxed_node_unset(onnxed_model *model, onnxed_node node, const char *name);

ONNXED_API onnxed_status onnxed_undo(onnxed_model *model);
ONNXED_API onnxed_status onnxed_redo(onnxed_model *model);

#endif
