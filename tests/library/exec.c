/* Runs one command line through the library and prints its JSON. Usage: exec MODEL LINE */
#include <onnxed/onnxed.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;

    onnxed_model *model;
    const char *json = "";
    int failed = onnxed_open(argv[1], &model) || onnxed_exec(model, argv[2], &json);
    puts(json);
    onnxed_close(model);
    return failed;
}
