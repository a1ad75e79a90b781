/* Answers which types a formal takes, and which IR version types and opsets need. */
#include "schema/schema.h"

#include "graph/query.h"

_Static_assert(ELEM_COUNT <= 64, "a TypeSet has one bit for each element type");

static bool has_elem(uint64_t elems, ElemType elem)
{
    return elem_is_known(elem) && (elems >> (unsigned)elem & 1U);
}

bool formal_allows(const Formal *formal, TypeForm form, ElemType elem)
{
    return has_elem(formal_types(formal)->elems[form], elem);
}

ElemType formal_sole_elem(const Formal *formal)
{
    const uint64_t *elems = formal_types(formal)->elems;
    for (int form = FORM_TENSOR + 1; form < FORM_COUNT; form++)
        if (elems[form])
            return ELEM_UNDEFINED;
    if (__builtin_popcountll(elems[FORM_TENSOR]) != 1)
        return ELEM_UNDEFINED;
    return (ElemType)__builtin_ctzll(elems[FORM_TENSOR]);
}

static void write_elems(Buffer *out, uint64_t elems)
{
    int left = __builtin_popcountll(elems);
    for (ElemType elem = ELEM_FLOAT; elem < ELEM_COUNT; elem++) {
        if (!has_elem(elems, elem))
            continue;
        buffer_add_text(out, elem_name(elem));
        if (--left > 0)
            buffer_add_text(out, left == 1 ? " or " : ", ");
    }
}

void formal_write_types(Buffer *out, const Formal *formal)
{
    static const char *const form_names[FORM_COUNT] = {
        "",
        "a sequence of ",
        "an optional ",
        "an optional sequence of ",
        "a sparse tensor of ",
        "a map from int64 to ",
        "a map from string to ",
        "a sequence of maps from int64 to ",
        "a sequence of maps from string to ",
    };
    const uint64_t *elems = formal_types(formal)->elems;
    size_t start = out->size;
    for (int form = 0; form < FORM_COUNT; form++) {
        if (!elems[form])
            continue;
        buffer_format(out, "%s%s", out->size > start ? ", or " : "", form_names[form]);
        write_elems(out, elems[form]);
    }
}

/* Item `i` is the newest opset that was released with IR version `i + 3`. */
static const uint8_t default_opsets[] = {8, 9, 10, 11, 14, 18, 20, 22, 23, 24, 27};
static const uint8_t ml_opsets[] = {1, 1, 1, 2, 2, 3, 4, 5};

static int64_t first_ir_with(const uint8_t *opsets, size_t count, int64_t opset)
{
    for (size_t i = 0; i < count; i++)
        if (opset <= opsets[i])
            return (int64_t)i + 3;
    return schema_newest_ir();
}

int64_t schema_ir_for_opset(Str domain, int64_t opset)
{
    if (domain_is_default(domain))
        return first_ir_with(default_opsets, COUNT_OF(default_opsets), opset);
    if (str_is(domain, "ai.onnx.ml"))
        return first_ir_with(ml_opsets, COUNT_OF(ml_opsets), opset);
    return 3;
}

int64_t schema_ir_for_elem(ElemType elem)
{
    static const struct {
        ElemType first;
        uint8_t ir;
    } additions[] = {
        {ELEM_FLOAT6E2M3, 14}, {ELEM_UINT2, 13},       {ELEM_FLOAT8E8M0, 12}, {ELEM_FLOAT4E2M1, 11},
        {ELEM_UINT4, 10},      {ELEM_FLOAT8E4M3FN, 9}, {ELEM_BFLOAT16, 4},
    };
    for (size_t i = 0; i < COUNT_OF(additions); i++)
        if (elem >= additions[i].first)
            return additions[i].ir;
    return 1;
}
