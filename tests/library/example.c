/* Cuts a model after one value and saves it. Usage: example IN OUT VALUE */
#include <onnxed/onnxed.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    onnxed_model *model;
    onnxed_value value;
    int failed = onnxed_open(argv[1], &model) || onnxed_value_find(model, argv[3], &value) ||
                 onnxed_cut(model, NULL, 0, &value, 1) || onnxed_save(model, argv[2], 0);
    if (failed)
        (void)fprintf(stderr, "%s\n", onnxed_message(model));
    onnxed_close(model);
    return failed;
}
