/* Words the command lines that probing and reducing leave in the history. */
#include "runtime/script.h"

#include "base/words.h"
#include "graph/names.h"

static void add_word(Buffer *line, Str word)
{
    buffer_add_char(line, ' ');
    words_quote(line, word);
}

static Status run_in(const Script *script, Buffer *line, const Graph *graph)
{
    if (graph != script->edit->model->main) {
        buffer_add_text(line, " --in");
        add_word(line, graph_scope(line->arena, graph));
    }
    NEED(!line->arena->failed);
    return script->run(script->user, buffer_str(line));
}

Status script_declare(const Script *script, const Value *value, const Type *type)
{
    Buffer line = {.arena = script->edit->scratch}, text = line;
    type_write(&text, type);
    buffer_add_text(&line, "type");
    add_word(&line, value->name);
    add_word(&line, buffer_str(&text));
    if (type->kind == TYPE_TENSOR && type->rank == 0)
        buffer_add_text(&line, " --scalar");
    return run_in(script, &line, value->graph);
}

static void add_option(Buffer *line, const char *option, ValueList values)
{
    buffer_add_text(line, values.count ? option : "");
    for (size_t i = 0; i < values.count; i++)
        add_word(line, values.items[i]->name);
}

Status script_cut(const Script *script, const Graph *graph, ValueList from, ValueList to)
{
    Buffer line = {.arena = script->edit->scratch};
    buffer_add_text(&line, "cut");
    add_option(&line, " --from", from);
    add_option(&line, " --to", to);
    return run_in(script, &line, graph);
}
