/* Converts the elements of constants, a block at a time. */
#include "rewrite/precision/plan.h"

#include "format/payload.h"

#include <float.h>
#include <math.h>

static const double HALF_TRUE_MIN = 0x1p-24;

typedef struct {
    ElemType from, to;
    void *bytes;
    size_t next;
    bool is_single;
    bool clamped;
} Recoder;

/* A single small number is likely an epsilon, which must not vanish. */
static double clamp_real(Recoder *recoder, double value)
{
    bool half = recoder->to == ELEM_FLOAT16;
    double largest = half ? HALF_MAX : FLT_MAX;
    double least = half ? HALF_TRUE_MIN : FLT_TRUE_MIN;
    double size = fabs(value);
    if (size > largest && isfinite(size))
        size = largest;
    else if (recoder->is_single && size > 0 && size < least)
        size = least;
    else
        return value;
    recoder->clamped = true;
    return copysign(size, value);
}

static int64_t clamp_integer(Recoder *recoder, int64_t value)
{
    if (value >= INT32_MIN && value <= INT32_MAX)
        return value;
    recoder->clamped = true;
    return value < 0 ? INT32_MIN : INT32_MAX;
}

static Status recode_block(void *user, const void *bytes, size_t size)
{
    Recoder *recoder = user;
    size_t count = size / (elem_bits(recoder->from) / 8);
    for (size_t i = 0; i < count; i++, recoder->next++) {
        if (recoder->to != ELEM_INT32) {
            double value = clamp_real(recoder, elem_load_double(recoder->from, bytes, i));
            elem_store_double(recoder->to, recoder->bytes, recoder->next, value);
            continue;
        }
        int64_t value = clamp_integer(recoder, elem_load_int(recoder->from, bytes, i));
        if (recoder->bytes)
            elem_store_int(recoder->to, recoder->bytes, recoder->next, value);
    }
    return STATUS_OK;
}

Status precision_convert_tensor(Edit *edit, const Tensor *tensor, ElemType target,
                                const Tensor **converted, bool *clamped)
{
    Str problem = payload_problem(edit->scratch, tensor);
    if (problem.size > 0)
        return FAIL(edit->job, STATUS_IO, "%.*s", STR_ARG(problem));
    Recoder recoder = {.from = tensor->elem, .to = target, .is_single = tensor_count(tensor) == 1};
    Tensor *copy = tensor_new(edit->arena, target, tensor->dims, &recoder.bytes);
    NEED(copy);
    copy->name = tensor->name;
    TRY(payload_stream(edit->job, tensor, recode_block, &recoder));
    *converted = copy;
    *clamped = recoder.clamped;
    return STATUS_OK;
}

Status precision_fits_int32(Job *job, const Tensor *tensor, bool *fits)
{
    Recoder recoder = {.from = tensor->elem, .to = ELEM_INT32};
    TRY(payload_stream(job, tensor, recode_block, &recoder));
    *fits = !recoder.clamped;
    return STATUS_OK;
}
