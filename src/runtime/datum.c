/* Measures, converts and describes the data of a run. */
#include "runtime/datum.h"

#include <math.h>

enum { ITEMS_DESCRIBED = 4 };

Datum datum_of(const Tensor *tensor)
{
    return (Datum){.kind = TYPE_TENSOR, .tensor = *tensor};
}

static void widen(Spread *spread, double low, double high)
{
    if (!spread->has_numbers || low < spread->min)
        spread->min = low;
    if (!spread->has_numbers || high > spread->max)
        spread->max = high;
    spread->has_numbers = true;
}

void datum_measure(Datum *datum)
{
    const Tensor *tensor = &datum->tensor;
    size_t count = tensor->bytes ? (size_t)tensor_count(tensor) : 0;
    for (size_t i = 0; i < count; i++) {
        double element = elem_load_double(tensor->elem, tensor->bytes, i);
        if (isnan(element))
            datum->spread.nan_count++;
        else
            widen(&datum->spread, element, element);
    }
    size_t first = datum->kind == TYPE_MAP ? 1 : 0; /* Keys are no measurements. */
    for (size_t i = first; i < datum->count; i++) {
        const Spread *item = &datum->items[i].spread;
        datum->spread.nan_count += item->nan_count;
        if (item->has_numbers)
            widen(&datum->spread, item->min, item->max);
    }
}

Status datum_convert(Arena *arena, Datum *datum, ElemType elem)
{
    const Tensor *from = &datum->tensor;
    if (!from->bytes || from->elem == elem || !elem_bits(elem))
        return STATUS_OK;
    void *bytes;
    const Tensor *to = tensor_new(arena, elem, from->dims, &bytes);
    NEED(to);
    size_t count = (size_t)tensor_count(from);
    for (size_t i = 0; i < count; i++) {
        if (elem_is_float(from->elem))
            elem_store_double(elem, bytes, i, elem_load_double(from->elem, from->bytes, i));
        else
            elem_store_int(elem, bytes, i, elem_load_int(from->elem, from->bytes, i));
    }
    datum->tensor = *to;
    return STATUS_OK;
}

static void write_type(Buffer *out, const Datum *datum)
{
    if (datum->kind == TYPE_TENSOR) {
        IntList dims = datum->tensor.dims;
        buffer_add_text(out, elem_name(datum->tensor.elem));
        for (size_t i = 0; i < dims.count; i++) {
            buffer_add_char(out, i ? ',' : '[');
            buffer_add_int(out, dims.items[i]);
        }
        buffer_add_text(out, dims.count ? "]" : "");
    } else if (datum->kind == TYPE_SEQUENCE || datum->kind == TYPE_MAP) {
        buffer_add_text(out, datum->kind == TYPE_MAP ? "map(" : "seq(");
        for (size_t i = 0; i < datum->count && i < ITEMS_DESCRIBED; i++) {
            buffer_add_text(out, i ? ", " : "");
            write_type(out, &datum->items[i]);
        }
        if (datum->count > ITEMS_DESCRIBED)
            buffer_format(out, " and %zu more", datum->count - ITEMS_DESCRIBED);
        buffer_add_char(out, ')');
    } else {
        buffer_add_text(out, datum->kind == TYPE_OPTIONAL ? "optional()" : "?");
    }
}

Str datum_type_text(Arena *arena, const Datum *datum)
{
    Buffer text = {.arena = arena};
    write_type(&text, datum);
    return buffer_str(&text);
}
