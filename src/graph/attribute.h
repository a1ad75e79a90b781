/* Immutable node attributes. */
#ifndef ONNXED_GRAPH_ATTRIBUTE_H
#define ONNXED_GRAPH_ATTRIBUTE_H

#include "graph/tensor.h"

typedef struct Graph Graph;

/* Numbered as in the file format. */
typedef enum {
    ATTR_UNDEFINED,
    ATTR_FLOAT,
    ATTR_INT,
    ATTR_STRING,
    ATTR_TENSOR,
    ATTR_GRAPH,
    ATTR_FLOATS,
    ATTR_INTS,
    ATTR_STRINGS,
    ATTR_TENSORS,
    ATTR_GRAPHS,
    ATTR_SPARSE_TENSOR,
    ATTR_SPARSE_TENSORS,
    ATTR_TYPE,
    ATTR_TYPES,
    ATTR_TYPE_COUNT,
} AttrType;

/* A single value is a list of one. `count` is 0 for a reference, and where a damaged file has no
 * value. A graph here belongs to one node and changes through the journal. */
typedef struct {
    Str name;
    AttrType type;
    size_t count;
    union {
        const float *floats;
        const int64_t *ints;
        const Str *strings;
        const Tensor *const *tensors; /* Sparse ones too. */
        Graph *const *graphs;
        const Type *const *types;
    };
    Str reference; /* In a function's body: the caller's attribute that stands here. */
    Str origin;
} Attribute;

typedef LIST(const Attribute *) AttributeList;

#define ATTRIBUTES(...) LIST_OF(AttributeList, const Attribute *, __VA_ARGS__)

const char *attr_type_name(AttrType type); /* As in ONNX text: "int", "floats". */
AttrType attr_type_from_name(Str name);    /* ATTR_UNDEFINED if it is none. */
bool attr_type_is_list(AttrType type);
AttrType attr_type_item(AttrType type); /* ATTR_INT for ATTR_INTS and for ATTR_INT. */

/* Each copies its name, numbers and strings, and returns NULL on failure. The node primitives turn
 * a NULL attribute into STATUS_NO_MEMORY, so calls may nest. */
Attribute *attribute_new(Arena *arena, Str name, AttrType type, const void *items, size_t count);
Attribute *attribute_int(Arena *arena, const char *name, int64_t value);
Attribute *attribute_float(Arena *arena, const char *name, float value);
Attribute *attribute_string(Arena *arena, const char *name, Str value);
Attribute *attribute_ints(Arena *arena, const char *name, IntList values);
Attribute *attribute_tensor(Arena *arena, const char *name, const Tensor *value);
Attribute *attribute_renamed(Arena *arena, const Attribute *attribute, Str name);

const Attribute *attributes_find(AttributeList attributes, Str name);

/* Compares type and value, not name. Tensors and graphs are equal only if they are the same. */
bool attribute_same_value(const Attribute *a, const Attribute *b);

#endif
