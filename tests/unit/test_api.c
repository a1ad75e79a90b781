/* The public functions, through their headers alone. */
#include "onnxed/onnxed.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define assert_ok(call) assert_int_equal((call), ONNXED_OK)

static const char text[] =
    "<ir_version: 8, opset_import: [\"\" : 17]>\n"
    "g (float[N,4] x, bool c) => (float[N,4] z) <float[4] w = {1, 2, 3, 4}> {\n"
    "  [leak] a = LeakyRelu(x)\n"
    "  [choice] y = If(c) <then_branch = t () => (float[N,4] p) { p = Add(a, w) },\n"
    "                      else_branch = e () => (float[N,4] p) { p = Neg(x) }>\n"
    "  [turn] z = Transpose <perm = [0, 1]> (y) }";

static int start(void **state)
{
    return onnxed_open_memory(text, strlen(text), (onnxed_model **)state) != ONNXED_OK;
}

static int finish(void **state)
{
    onnxed_close(*state);
    return 0;
}

static onnxed_node node_named(onnxed_model *model, const char *word)
{
    onnxed_node node = 0;
    assert_ok(onnxed_node_find(model, word, &node));
    return node;
}

static onnxed_value value_named(onnxed_model *model, const char *word)
{
    onnxed_value value = 0;
    assert_ok(onnxed_value_find(model, word, &value));
    return value;
}

static void assert_reply_holds(onnxed_model *model, const char *line, const char *part)
{
    const char *json;
    assert_ok(onnxed_exec(model, line, &json));
    if (!strstr(json, part))
        fail_msg("%s lacks %s", json, part);
}

static void a_model_can_be_walked(void **state)
{
    onnxed_model *model = *state;
    onnxed_graph graph = onnxed_graph_main(model);
    onnxed_node leak = onnxed_graph_first_node(model, graph);
    assert_string_equal(onnxed_node_op(model, leak), "LeakyRelu");
    assert_string_equal(onnxed_node_domain(model, leak), "");
    assert_int_equal(onnxed_node_input(model, leak, 0), onnxed_graph_input(model, graph, 0));
    assert_int_equal(onnxed_graph_input(model, graph, 2), 0);
    assert_int_equal(onnxed_graph_function(model, 0), 0);

    onnxed_node choice = onnxed_node_next(model, leak);
    onnxed_graph branch = onnxed_node_subgraph(model, choice, 0);
    onnxed_node add = onnxed_graph_first_node(model, branch);
    assert_int_equal(onnxed_node_input_count(model, add), 2);
    assert_int_equal(onnxed_node_output_count(model, add), 1);
    assert_int_equal(onnxed_value_user(model, onnxed_node_output(model, leak, 0), 0), add);
    assert_int_equal(onnxed_value_producer(model, onnxed_graph_output(model, branch, 0)), add);
    assert_int_equal(onnxed_node_subgraph(model, choice, 0), branch);
    assert_null(onnxed_node_name(model, 999, NULL));
}

static void shapes_and_elements_can_be_read(void **state)
{
    onnxed_model *model = *state;
    onnxed_value y = value_named(model, "y");
    int32_t elem_type;
    int64_t rank, size;
    const char *expression;
    assert_ok(onnxed_value_type(model, y, &elem_type, &rank));
    assert_true(elem_type == 1 && rank == 2);
    assert_ok(onnxed_value_dim(model, y, 0, &size, &expression));
    assert_true(size == -1 && !strcmp(expression, "N"));
    assert_int_equal(onnxed_value_dim(model, y, 2, &size, NULL), ONNXED_NOT_FOUND);

    float two[2];
    onnxed_value w = value_named(model, "w");
    assert_ok(onnxed_value_read(model, w, 1, 2, two, sizeof two));
    assert_true(two[0] == 2 && two[1] == 3);
    assert_int_equal(onnxed_value_read(model, w, 0, 3, two, sizeof two), ONNXED_USAGE);
    assert_int_equal(onnxed_value_read(model, w, 3, 2, two, sizeof two), ONNXED_USAGE);
    assert_int_equal(onnxed_value_read(model, y, 0, 1, two, sizeof two), ONNXED_REFUSED);
}

static void typed_edits_are_commands_with_undo(void **state)
{
    onnxed_model *model = *state;
    onnxed_node leak = node_named(model, "leak");
    assert_ok(onnxed_node_set_float(model, leak, "alpha", 0.1F));
    assert_reply_holds(model, "nodes leak", "\"value\": 0.1}");
    assert_ok(onnxed_node_unset(model, leak, "alpha"));
    assert_ok(onnxed_node_set_domain(model, leak, "my ops", 3));
    assert_ok(onnxed_node_set_op(model, leak, "Damp"));
    assert_ok(onnxed_node_set_int(model, leak, "count", -2));
    assert_ok(onnxed_node_set_ints(model, leak, "none", NULL, 0));
    assert_ok(onnxed_node_set_string(model, leak, "note", "[1, '2']"));
    assert_ok(onnxed_node_rename(model, leak, "--odd name"));
    assert_reply_holds(model, "nodes op:Damp", "\"value\": \"[1, '2']\"");
    assert_reply_holds(model, "info", "\"my ops\": 3");
    assert_string_equal(onnxed_node_name(model, leak, NULL), "--odd name");
    assert_ok(onnxed_undo(model));
    assert_string_equal(onnxed_node_name(model, leak, NULL), "leak");
    assert_ok(onnxed_redo(model));
    assert_int_equal(onnxed_redo(model), ONNXED_REFUSED);
}

static void ids_tell_namesakes_apart_and_come_back(void **state)
{
    onnxed_model *model = *state;
    onnxed_value p;
    assert_int_equal(onnxed_value_find(model, "p", &p), ONNXED_AMBIGUOUS);
    p = onnxed_graph_output(model, onnxed_node_subgraph(model, node_named(model, "choice"), 1), 0);
    assert_ok(onnxed_value_rename(model, p, "negated"));
    assert_int_equal(value_named(model, "negated"), p);

    onnxed_node turn = node_named(model, "turn");
    onnxed_value a = value_named(model, "a");
    assert_ok(onnxed_cut(model, NULL, 0, &a, 1));
    assert_int_equal(onnxed_node_delete(model, turn), ONNXED_NOT_FOUND);
    assert_ok(onnxed_undo(model));
    assert_ok(onnxed_node_delete(model, turn));
}

static void saving_is_gated(void **state)
{
    static const char path[] = "/proc/no such folder/m.onnx";
    onnxed_model *model = *state;
    uint64_t errors;
    assert_ok(onnxed_exec(model, "type x int32", NULL));
    assert_ok(onnxed_check(model, &errors));
    assert_true(errors > 0);
    assert_int_equal(onnxed_save(model, path, 0), ONNXED_REFUSED);
    assert_non_null(strstr(onnxed_message(model), "type-mismatch"));
    assert_int_equal(onnxed_save(model, path, ONNXED_SAVE_FORCE), ONNXED_IO);
    assert_int_equal(onnxed_save(model, path, 64), ONNXED_USAGE);
    assert_ok(onnxed_undo(model));
    assert_string_equal(onnxed_message(model), "");
}

static int cancel(void *user, const char *task, uint64_t done, uint64_t total)
{
    (void)task, (void)done, (void)total;
    return ++*(int *)user;
}

static void long_work_can_be_cancelled(void **state)
{
    onnxed_model *model = *state;
    int calls = 0;
    onnxed_set_progress(model, cancel, &calls);
    assert_int_equal(onnxed_exec(model, "simplify", NULL), ONNXED_CANCELLED);
    assert_int_equal(calls, 1);
    onnxed_set_progress(model, NULL, NULL);
    assert_reply_holds(model, "history", "\"history\": []");
}

static void a_failed_open_still_has_its_message(void **state)
{
    (void)state;
    onnxed_model *model;
    const char *json;
    assert_int_equal(onnxed_open("tests/absent.onnx", &model), ONNXED_IO);
    assert_non_null(strstr(onnxed_message(model), "absent.onnx"));
    assert_int_equal(onnxed_graph_main(model), 0);
    assert_int_equal(onnxed_exec(model, "info", &json), ONNXED_USAGE);
    assert_non_null(strstr(json, "\"ok\": false"));
    assert_int_equal(onnxed_undo(NULL), ONNXED_USAGE);
    assert_string_equal(onnxed_version(), ONNXED_VERSION);
    onnxed_close(model);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_model_can_be_walked),
        TEST(shapes_and_elements_can_be_read),
        TEST(typed_edits_are_commands_with_undo),
        TEST(ids_tell_namesakes_apart_and_come_back),
        TEST(saving_is_gated),
        TEST(long_work_can_be_cancelled),
        TEST(a_failed_open_still_has_its_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
