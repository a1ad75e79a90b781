/* Sizes of tensors, and tensors made in memory. */
#include "graph/tensor.h"

#include "base/checked.h"

int64_t tensor_count(const Tensor *tensor)
{
    int64_t count = 1;
    bool fits = true;
    bool empty = false;
    for (size_t i = 0; i < tensor->dims.count; i++) {
        if (tensor->dims.items[i] < 0)
            return -1;
        empty |= !tensor->dims.items[i];
        fits = fits && checked_mul(count, tensor->dims.items[i], &count);
    }
    return empty ? 0 : fits ? count : -1;
}

int64_t tensor_byte_size(const Tensor *tensor)
{
    int64_t count = tensor_count(tensor);
    int64_t bits;
    if (count < 0 || !elem_bits(tensor->elem) ||
        !checked_mul(count, elem_bits(tensor->elem), &bits))
        return -1;
    return bits / 8 + (bits % 8 != 0);
}

Tensor *tensor_new(Arena *arena, ElemType elem, IntList dims, void **bytes)
{
    Tensor *tensor = NEW(arena, Tensor);
    int64_t *sizes = COPY_ARRAY(arena, dims.items, dims.count);
    if (!tensor || !sizes)
        return NULL;
    *tensor = (Tensor){.elem = elem, .dims = {sizes, dims.count}};
    int64_t size = tensor_byte_size(tensor);
    *bytes = size < 0 ? NULL : arena_alloc(arena, (size_t)size, 1);
    tensor->bytes = *bytes;
    return *bytes ? tensor : NULL;
}

Tensor *tensor_from_ints(Arena *arena, ElemType elem, IntList dims, const int64_t *values)
{
    void *bytes;
    Tensor *tensor = tensor_new(arena, elem, dims, &bytes);
    size_t count = tensor ? (size_t)tensor_count(tensor) : 0;
    for (size_t i = 0; i < count; i++)
        elem_store_int(elem, bytes, i, values[i]);
    return tensor;
}

Tensor *tensor_from_doubles(Arena *arena, ElemType elem, IntList dims, const double *values)
{
    void *bytes;
    Tensor *tensor = tensor_new(arena, elem, dims, &bytes);
    size_t count = tensor ? (size_t)tensor_count(tensor) : 0;
    for (size_t i = 0; i < count; i++)
        elem_store_double(elem, bytes, i, values[i]);
    return tensor;
}

Type *tensor_type(Arena *arena, const Tensor *tensor)
{
    Type *type = NEW(arena, Type);
    Axis *axes = NEW_ARRAY(arena, Axis, tensor->dims.count);
    if (!type || !axes)
        return NULL;
    for (size_t i = 0; i < tensor->dims.count; i++)
        axes[i] = (Axis){.kind = AXIS_SIZE, .size = tensor->dims.items[i]};
    *type = (Type){
        .kind = TYPE_TENSOR, .elem = tensor->elem, .rank = (int)tensor->dims.count, .axes = axes};
    return type;
}
