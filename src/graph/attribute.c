/* Making and comparing attributes. */
#include "graph/attribute.h"

#include <string.h>

static const struct {
    char name[16];
    AttrType item;
    uint8_t item_size;
} attr_types[ATTR_TYPE_COUNT] = {
    [ATTR_UNDEFINED] = {"undefined", ATTR_UNDEFINED, 0},
    [ATTR_FLOAT] = {"float", ATTR_FLOAT, sizeof(float)},
    [ATTR_INT] = {"int", ATTR_INT, sizeof(int64_t)},
    [ATTR_STRING] = {"string", ATTR_STRING, sizeof(Str)},
    [ATTR_TENSOR] = {"tensor", ATTR_TENSOR, sizeof(void *)},
    [ATTR_GRAPH] = {"graph", ATTR_GRAPH, sizeof(void *)},
    [ATTR_SPARSE_TENSOR] = {"sparse_tensor", ATTR_SPARSE_TENSOR, sizeof(void *)},
    [ATTR_TYPE] = {"type_proto", ATTR_TYPE, sizeof(void *)},
    [ATTR_FLOATS] = {"floats", ATTR_FLOAT},
    [ATTR_INTS] = {"ints", ATTR_INT},
    [ATTR_STRINGS] = {"strings", ATTR_STRING},
    [ATTR_TENSORS] = {"tensors", ATTR_TENSOR},
    [ATTR_GRAPHS] = {"graphs", ATTR_GRAPH},
    [ATTR_SPARSE_TENSORS] = {"sparse_tensors", ATTR_SPARSE_TENSOR},
    [ATTR_TYPES] = {"type_protos", ATTR_TYPE},
};

static AttrType known(AttrType type)
{
    return type < ATTR_TYPE_COUNT ? type : ATTR_UNDEFINED;
}

const char *attr_type_name(AttrType type)
{
    return attr_types[known(type)].name;
}

AttrType attr_type_from_name(Str name)
{
    for (AttrType type = ATTR_FLOAT; type < ATTR_TYPE_COUNT; type++)
        if (str_is_any_case(name, attr_types[type].name))
            return type;
    return ATTR_UNDEFINED;
}

AttrType attr_type_item(AttrType type)
{
    return attr_types[known(type)].item;
}

bool attr_type_is_list(AttrType type)
{
    return attr_type_item(type) != known(type);
}

static size_t item_size(AttrType type)
{
    return attr_types[attr_type_item(type)].item_size;
}

Attribute *attribute_new(Arena *arena, Str name, AttrType type, const void *items, size_t count)
{
    Attribute *attribute = NEW(arena, Attribute);
    void *copies = arena_copy(arena, items, count, item_size(type));
    if (!attribute || !copies)
        return NULL;
    if (attr_type_item(type) == ATTR_STRING) {
        Str *strings = copies;
        for (size_t i = 0; i < count; i++)
            strings[i] = str_copy(arena, strings[i]);
    }
    *attribute =
        (Attribute){.name = str_copy(arena, name), .type = type, .count = count, .ints = copies};
    return arena->failed ? NULL : attribute;
}

Attribute *attribute_int(Arena *arena, const char *name, int64_t value)
{
    return attribute_new(arena, str_from(name), ATTR_INT, &value, 1);
}

Attribute *attribute_float(Arena *arena, const char *name, float value)
{
    return attribute_new(arena, str_from(name), ATTR_FLOAT, &value, 1);
}

Attribute *attribute_string(Arena *arena, const char *name, Str value)
{
    return attribute_new(arena, str_from(name), ATTR_STRING, &value, 1);
}

Attribute *attribute_ints(Arena *arena, const char *name, IntList values)
{
    return attribute_new(arena, str_from(name), ATTR_INTS, values.items, values.count);
}

Attribute *attribute_tensor(Arena *arena, const char *name, const Tensor *value)
{
    return value ? attribute_new(arena, str_from(name), ATTR_TENSOR, &value, 1) : NULL;
}

Attribute *attribute_renamed(Arena *arena, const Attribute *attribute, Str name)
{
    Attribute *copy = COPY_ARRAY(arena, attribute, 1);
    if (copy)
        copy->name = str_copy(arena, name);
    return arena->failed ? NULL : copy;
}

const Attribute *attributes_find(AttributeList attributes, Str name)
{
    for (size_t i = 0; i < attributes.count; i++)
        if (str_equal(attributes.items[i]->name, name))
            return attributes.items[i];
    return NULL;
}

bool attribute_same_value(const Attribute *a, const Attribute *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->type != b->type || a->count != b->count || !str_equal(a->reference, b->reference))
        return false;
    AttrType item = attr_type_item(a->type);
    if (item != ATTR_STRING && item != ATTR_TYPE)
        return !a->count || !memcmp(a->ints, b->ints, a->count * item_size(item));
    for (size_t i = 0; i < a->count; i++)
        if (item == ATTR_STRING ? !str_equal(a->strings[i], b->strings[i])
                                : !type_equal(a->types[i], b->types[i]))
            return false;
    return true;
}
