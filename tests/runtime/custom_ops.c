/* Custom operators for ONNX Runtime, in the domain "test": Twice doubles a float tensor, Crash
 * aborts, and Hang never returns. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef void (*AnyFunction)(void);

typedef struct {
    const AnyFunction *(*table)(uint32_t version);
} ApiBase;

/* The runtime's OrtCustomOp, as far as version 8 goes. */
typedef struct Operator {
    uint32_t version;
    void *(*create_kernel)(const struct Operator *, const void *api, const void *info);
    const char *(*get_name)(const struct Operator *);
    const char *(*get_provider)(const struct Operator *);
    int (*input_type)(const struct Operator *, size_t index);
    size_t (*input_count)(const struct Operator *);
    int (*output_type)(const struct Operator *, size_t index);
    size_t (*output_count)(const struct Operator *);
    void (*compute)(void *kernel, void *context);
    void (*destroy_kernel)(void *kernel);
    int (*input_need)(const struct Operator *, size_t index);
    int (*output_need)(const struct Operator *, size_t index);
    AnyFunction of_later_versions[32];
    const char *name;
} Operator;

enum {
    CREATE_DOMAIN = 26,
    ADD_OPERATOR = 27,
    ADD_DOMAIN = 28,
    TENSOR_DATA = 51,
    SHAPE_RANK = 61,
    SHAPE_DIMS = 62,
    SHAPE_COUNT = 64,
    TENSOR_SHAPE = 65,
    KERNEL_INPUT = 90,
    KERNEL_OUTPUT = 91,
};

static const AnyFunction *table;

#define CALL(slot, parameters, ...) ((void *(*)parameters)table[slot])(__VA_ARGS__)

static void *create_kernel(const Operator *op, const void *api, const void *info)
{
    (void)api, (void)info;
    return (void *)op;
}

static void destroy_kernel(void *kernel)
{
    (void)kernel;
}

static const char *get_name(const Operator *op)
{
    return op->name;
}

static const char *on_the_cpu(const Operator *op)
{
    (void)op;
    return NULL;
}

static int floats(const Operator *op, size_t index)
{
    (void)op, (void)index;
    return 1;
}

static int required(const Operator *op, size_t index)
{
    (void)op, (void)index;
    return 0;
}

static size_t one(const Operator *op)
{
    (void)op;
    return 1;
}

static void twice(void *kernel, void *context)
{
    (void)kernel;
    void *input, *output, *shape;
    int64_t dims[8];
    size_t rank, count;
    float *from, *to;
    CALL(KERNEL_INPUT, (void *, size_t, void **), context, 0, &input);
    CALL(TENSOR_SHAPE, (void *, void **), input, &shape);
    CALL(SHAPE_RANK, (void *, size_t *), shape, &rank);
    CALL(SHAPE_DIMS, (void *, int64_t *, size_t), shape, dims, rank);
    CALL(SHAPE_COUNT, (void *, size_t *), shape, &count);
    CALL(KERNEL_OUTPUT, (void *, size_t, int64_t *, size_t, void **), context, 0, dims, rank,
         &output);
    CALL(TENSOR_DATA, (void *, float **), input, &from);
    CALL(TENSOR_DATA, (void *, float **), output, &to);
    for (size_t i = 0; i < count; i++)
        to[i] = 2 * from[i];
}

static void crash(void *kernel, void *context)
{
    (void)kernel, (void)context;
    fputs("the kernel gives up\n", stderr);
    abort();
}

static void hang(void *kernel, void *context)
{
    (void)kernel, (void)context;
    FILE *note = getenv("HANG_NOTE") ? fopen(getenv("HANG_NOTE"), "w") : NULL;
    if (note) {
        fprintf(note, "%d\n", (int)getpid());
        fclose(note);
    }
    for (;;)
        pause();
}

#define OPERATOR(text, function)                                                                   \
    {                                                                                              \
        8, create_kernel, get_name, on_the_cpu, floats, one, floats, one, (function),              \
            destroy_kernel, required, required, .name = (text)                                     \
    }

void *RegisterCustomOps(void *options, const ApiBase *base);

void *RegisterCustomOps(void *options, const ApiBase *base)
{
    static Operator operators[] = {OPERATOR("Twice", twice), OPERATOR("Crash", crash),
                                   OPERATOR("Hang", hang)};
    table = base->table(1);
    void *domain;
    CALL(CREATE_DOMAIN, (const char *, void **), "test", &domain);
    for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
        CALL(ADD_OPERATOR, (void *, Operator *), domain, &operators[i]);
    return CALL(ADD_DOMAIN, (void *, void *), options, domain);
}
