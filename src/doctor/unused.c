/* Finds the nodes and weights that no output needs. */
#include "doctor/exam.h"

#include "base/map.h"

/* Marks the nodes that the graph's own outputs depend on. */
static Status mark_needed(Exam *exam, const Graph *graph, IdSet *needed)
{
    ValueList waiting = {0};
    for (size_t i = 0; i < graph->outputs.count; i++)
        TRY(PUSH(exam->arena, &waiting, graph->outputs.items[i].use.value));
    while (waiting.count) {
        const Value *value = waiting.items[--waiting.count];
        const Node *producer = value && value->graph == graph ? value->producer : NULL;
        if (producer && !id_set_has(needed, producer->id)) {
            TRY(id_set_add(needed, producer->id));
            TRY(node_collect_reads(exam->arena, producer, &waiting));
        }
    }
    return STATUS_OK;
}

void examine_unused(Exam *exam, GraphList graphs)
{
    IdSet needed = {.arena = exam->arena};
    for (size_t i = 0; i < graphs.count && mark_needed(exam, graphs.items[i], &needed) == STATUS_OK;
         i++) {
        EACH_NODE (node, graphs.items[i]) {
            if (id_set_has(&needed, node->id))
                continue;
            exam_report_node(exam, node, SEVERITY_NOTE, "unused", "no output depends on it");
            exam_offer(exam, REPAIR_SAFE, "prune");
        }
        EACH_VALUE (value, graphs.items[i]) {
            if (!value->initializer || value->first_use || !value_is_constant(value))
                continue;
            exam_report_value(exam, value, SEVERITY_NOTE, "unused", "no node reads it");
            exam_offer(exam, REPAIR_SAFE, "prune");
        }
    }
}
