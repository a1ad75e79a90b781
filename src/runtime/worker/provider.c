/* Chooses ONNX Runtime's execution provider by a name such as cpu, cuda or tensorrt. */
#include "runtime/worker/ort.h"

#include <dlfcn.h>

/* Providers that are added through an exported function of their own, which takes a number. */
static const struct {
    const char *provider;
    const char *function;
    int argument; /* The device, or whether to use a memory arena. */
} OWN_FUNCTIONS[] = {
    {"CUDA", "OrtSessionOptionsAppendExecutionProvider_CUDA", 0},
    {"Tensorrt", "OrtSessionOptionsAppendExecutionProvider_Tensorrt", 0},
    {"ROCM", "OrtSessionOptionsAppendExecutionProvider_ROCM", 0},
    {"MIGraphX", "OrtSessionOptionsAppendExecutionProvider_MIGraphX", 0},
    {"Dnnl", "OrtSessionOptionsAppendExecutionProvider_Dnnl", 1},
};

static Str short_name(Str name)
{
    Str suffix = STR("ExecutionProvider");
    return str_ends_with(name, suffix) ? str_slice(name, 0, name.size - suffix.size) : name;
}

/* `provider` is a short name as the runtime spells it, followed by a NUL. */
static Status add(const Ort *ort, OrtOptions *options, Str provider, Str device)
{
    if (str_is(provider, "CPU"))
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(OWN_FUNCTIONS); i++) {
        OrtError *(*function)(OrtOptions *, int);
        *(void **)&function = dlsym(ort->library, OWN_FUNCTIONS[i].function);
        if (function && str_is(provider, OWN_FUNCTIONS[i].provider))
            return ort_check(ort, function(options, OWN_FUNCTIONS[i].argument));
    }
    const char *name = str_is(provider, "Xnnpack") ? "XNNPACK" : provider.data;
    const char *key = "device_type", *value = str_is_any_case(device, "gpu") ? "GPU" : "CPU";
    return ort_check(ort, ort->add_provider(options, name, &key, &value, device.size ? 1 : 0));
}

Status ort_add_provider(const Ort *ort, OrtOptions *options, Str name, Str *full_name)
{
    Arena *scratch = &ort->job->scratch;
    Str wanted, device; /* As in openvino_gpu. */
    str_split(short_name(name), '_', &wanted, &device);
    char **names;
    int count;
    ORT_TRY(ort, list_providers, &names, &count);
    StrList offered = {0};
    for (int i = 0; i < count; i++) {
        Str provider = str_copy(scratch, short_name(str_from(names[i])));
        if (str_is_any_case(wanted, provider.data)) {
            TRY(add(ort, options, provider, device));
            *full_name = str_from(names[i]);
            return STATUS_OK;
        }
        TRY(PUSH(scratch, &offered, provider));
    }
    return FAIL(ort->job, STATUS_RUNTIME, "ONNX Runtime %s has no provider '%.*s'; it has %s",
                ort->version, STR_ARG(name), str_join(scratch, offered, ", ").data);
}
