/* Finds the nodes whose inferred shapes fail at some size at which the model may run.
 *
 * A size that a Reshape computes may turn out to be 0, and then it copies the input's axis, or -1.
 * To stay readable, facts take such a size as written. The model nearly always fails there, but
 * where it can run, nothing that follows it may be rewritten by its shape. The search tries one
 * small size at a time, so it does not cover two independent sizes that are 0 at once. */
#include "rewrite/simplify/pass.h"

#include "edit/typing.h"

enum { SMALL_SIZE_LIMIT = 32, OTHER_SIZE_LIMIT = 12, REHEARSAL_LIMIT = 16 };

typedef struct {
    Shape input, target;
    Dim leaf; /* It is `small`, and every other leaf is `other`. */
    int64_t small, other;
} Trial;

static Dim bind_leaf(void *user, Dim leaf)
{
    const Trial *trial = user;
    return dim_of(dim_identical(leaf, trial->leaf) ? trial->small : trial->other);
}

static Dim bound_leaf_below(void *user, Dim leaf)
{
    const Trial *trial = user;
    return dim_add(leaf, dim_of(dim_identical(leaf, trial->leaf) ? trial->small : 1));
}

static Dim size_in(Trial *trial, Dim size)
{
    return dim_substitute(size, bind_leaf, trial);
}

/* A -1 or an unknown size is taken to absorb whatever the others leave. */
static bool may_run(Trial *trial)
{
    Dim count = dim_of(1);
    bool open = false;
    for (int axis = 0; axis < trial->target.rank; axis++) {
        Dim size = size_in(trial, trial->target.dims[axis]);
        if (dim_is(size, 0) && axis >= trial->input.rank)
            return false;
        if (dim_is(size, 0))
            size = size_in(trial, trial->input.dims[axis]);
        if (dim_is(size, -1) || dim_is_unknown(size))
            open = true;
        else
            count = dim_mul(count, size);
    }
    if (open)
        return !dim_is(count, 0);
    Dim given = size_in(trial, shape_product(&trial->input, 0, trial->input.rank));
    return dim_equal(count, given) != TRUTH_NO;
}

static bool means_another_size(Trial *trial, int axis)
{
    Dim size = size_in(trial, trial->target.dims[axis]);
    return dim_is(size, -1) || (dim_is(size, 0) && axis < trial->input.rank &&
                                size_is_positive(size_in(trial, trial->input.dims[axis])));
}

static Status find_mismatch(Pass *pass, bool *found)
{
    TRY(facts_update(pass->facts, pass->edit->job));
    EACH_NODE (node, pass->edit->model->main) {
        DiagnosticList problems = {0};
        TRY(facts_diagnose_node(pass->facts, pass->arena, node, &problems));
        /* Runtimes forgive other operators some mismatches, where a tensor is empty. */
        for (size_t i = 0; i < problems.count; i++)
            *found |= str_is(str_from(problems.items[i].id), "shape-mismatch") &&
                      node_is(node, "Reshape Expand MatMul Add Sub Mul Div Where") &&
                      fact_is_firm(facts_of(pass->facts, node_output(node, 0)));
    }
    return STATUS_OK;
}

/* Infers the whole model with the symbol fixed, where a 0 is a constant that copies exactly. */
static Status rehearse(Pass *pass, Dim symbol, int64_t size, bool *fails)
{
    size_t mark = edit_mark(pass->edit);
    Binding binding = {dim_symbol_name(symbol), size};
    TRY(edit_fix_sizes(pass->edit, (BindingList){&binding, 1}));
    TRY(find_mismatch(pass, fails));
    edit_rollback_to(pass->edit, mark);
    return facts_update(pass->facts, pass->edit->job);
}

static bool is_input_size(const Pass *pass, Dim leaf)
{
    ValueArray inputs = pass->edit->model->main->inputs;
    for (size_t i = 0; dim_is_exact(leaf) && i < inputs.count; i++) {
        const Type *type = inputs.items[i]->input->type;
        for (int axis = 0; type && type->kind == TYPE_TENSOR && axis < type->rank; axis++) {
            if (str_equal(type->axes[axis].symbol, dim_symbol_name(leaf)))
                return true;
        }
    }
    return false;
}

static Status model_fails(Pass *pass, const Trial *trial, bool *fails)
{
    typedef struct {
        Dim at;
        bool fails;
    } Failure;
    Failure asked = {{trial->leaf.expr, pass_dim(pass, trial->leaf).offset + trial->small}};
    Failure *known = map_get(&pass->failures, (Str){(const char *)&asked.at, sizeof(Dim)});
    if (!known && pass->failures.count < REHEARSAL_LIMIT && is_input_size(pass, trial->leaf)) {
        NEED(known = COPY_ARRAY(pass->edit->scratch, &asked, 1));
        TRY(rehearse(pass, trial->leaf, asked.at.offset, &known->fails));
        TRY(map_put(&pass->failures, (Str){(const char *)&known->at, sizeof(Dim)}, known));
    }
    *fails = known && known->fails;
    return STATUS_OK;
}

static Status try_leaf(Pass *pass, Trial *trial, int axis, bool *copies)
{
    for (trial->small = 0; trial->small <= SMALL_SIZE_LIMIT && !*copies; trial->small++) {
        if (size_is_positive(dim_substitute(trial->target.dims[axis], bound_leaf_below, trial)))
            break;
        for (trial->other = 1; trial->other <= OTHER_SIZE_LIMIT && !*copies; trial->other++) {
            bool fails = true;
            if (means_another_size(trial, axis) && may_run(trial))
                TRY(model_fails(pass, trial, &fails));
            *copies = !fails;
        }
    }
    return STATUS_OK;
}

static Status try_sizes(Pass *pass, const Node *node, const Fact *target, bool *copies)
{
    Trial trial = {.target.rank = (int)target->count};
    Shape output;
    if (!pass_shape(pass, node_input(node, 0), &trial.input) ||
        !pass_shape(pass, node_output(node, 0), &output) || output.rank != trial.target.rank)
        return STATUS_OK;
    for (int axis = 0; axis < output.rank; axis++)
        trial.target.dims[axis] = pass_dim(pass, target->elements[axis].dim);
    for (int axis = 0; axis < output.rank; axis++) {
        Dim size = trial.target.dims[axis];
        DimList leaves = {0};
        bool copies_itself = axis < trial.input.rank && dim_identical(size, trial.input.dims[axis]);
        if (!dim_identical(size, output.dims[axis]) || copies_itself ||
            dim_bounds(size).low >= (axis < trial.input.rank ? 1 : 0))
            continue;
        TRY(dim_collect_leaves(pass->arena, size, &leaves));
        for (size_t i = 0; i < leaves.count && !*copies; i++) {
            trial.leaf = leaves.items[i];
            TRY(try_leaf(pass, &trial, axis, copies));
        }
    }
    return STATUS_OK;
}

/* Facts are interned, so the layers of a model share one verdict. */
static Status may_copy_an_axis(Pass *pass, const Node *node, bool *copies)
{
    typedef struct {
        const Fact *facts[2];
        bool copies;
    } Verdict;
    const Value *target = node_input(node, 1);
    Verdict asked = {{facts_of(pass->facts, node_input(node, 0)), facts_of(pass->facts, target)}};
    if (!asked.facts[1]->elements || value_is_constant(target) || node_int(node, "allowzero", 0))
        return STATUS_OK;
    Verdict *known = map_get(&pass->verdicts, (Str){(const char *)asked.facts, sizeof asked.facts});
    if (!known) {
        NEED(known = COPY_ARRAY(pass->edit->scratch, &asked, 1));
        TRY(try_sizes(pass, node, asked.facts[1], &known->copies));
        TRY(map_put(&pass->verdicts, (Str){(const char *)known->facts, sizeof asked.facts}, known));
    }
    *copies = known->copies;
    return STATUS_OK;
}

static Status doubt(Pass *pass, Node *node, NodeList *pending)
{
    if (!node || id_set_has(&pass->doubted, node->id))
        return STATUS_OK;
    TRY(id_set_add(&pass->doubted, node->id));
    return PUSH(pass->arena, pending, node);
}

static Status doubt_dependants(Pass *pass, const Node *node, NodeList *pending)
{
    for (size_t i = 0; i < node->outputs.count; i++) {
        if (!node_output(node, i))
            continue;
        EACH_USE (use, node_output(node, i))
            TRY(doubt(pass, use->node ? use->node : use_graph(use)->owner, pending));
    }
    for (size_t i = 0; node_subgraph(node, i); i++) {
        EACH_NODE (inner, node_subgraph(node, i))
            TRY(doubt(pass, inner, pending));
    }
    return STATUS_OK;
}

Status find_doubted_nodes(Pass *pass)
{
    NodeList nodes = pass_has_any(pass, "Reshape") ? pass->survey.nodes : (NodeList){0};
    NodeList sources = {0}, pending = {0};
    pass->doubted = (IdSet){.arena = pass->edit->scratch};
    for (size_t i = 0; i < nodes.count; i++) {
        bool copies = false;
        if (node_is(nodes.items[i], "Reshape"))
            TRY(may_copy_an_axis(pass, nodes.items[i], &copies));
        if (copies)
            TRY(PUSH(pass->arena, &sources, nodes.items[i]));
    }
    for (size_t i = 0; i < sources.count; i++)
        TRY(doubt(pass, sources.items[i], &pending));
    while (pending.count)
        TRY(doubt_dependants(pass, pending.items[--pending.count], &pending));
    return STATUS_OK;
}
