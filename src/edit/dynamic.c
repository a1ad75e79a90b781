/* Follows freed sizes through the graph in order. A baked-in size stops them, so each repair
 * carries them on to the next, and each node is inferred about once. */
#include "edit/dynamic.h"

#include "base/map.h"
#include "edit/restate.h"
#include "edit/retarget.h"
#include "edit/settle.h"
#include "graph/names.h"
#include "graph/query.h"

enum { MAX_TRACE = 16, MAX_CALL_DEPTH = 48, MAX_PASSES = 8 };

typedef struct {
    Edit *edit;
    BindingList traced; /* The freed symbols, with the sizes that they had. */
    IdSet broken;       /* Nodes that had a problem before. */
    IdSet repaired;
    size_t repair_count;
    PointerMap entered; /* Functions, in this pass. */
} Thaw;

static const Fact *fact_of(const Thaw *thaw, const Value *value)
{
    return facts_of(thaw->edit->facts, value);
}

/* Whether `size` is freed, and was `old` as traced. */
static bool was(const Thaw *thaw, Dim size, Dim old)
{
    return !dim_identical(size, old) && dim_identical(dim_bind(size, thaw->traced), old);
}

/* Whether it held as traced, and fails at each of a spread of other sizes of some symbol. */
static bool pins_a_size(const Thaw *thaw, Requirement needed)
{
    for (size_t i = 0; i < thaw->traced.count; i++) {
        int64_t old = thaw->traced.items[i].size;
        /* A table of positions has an upper limit, and still serves all sizes below it. */
        bool has_limit = old > 3 && (dim_has_choice(needed.a) || dim_has_choice(needed.b));
        int64_t trials[] = {old * 2, old * 3, has_limit ? old / 2 : old * 4};
        bool fails = true;
        for (size_t k = 0; fails && k < COUNT_OF(trials); k++) {
            BindingList one = {&(Binding){thaw->traced.items[i].symbol, trials[k]}, 1};
            Requirement tried = {needed.kind, dim_bind(dim_bind(needed.a, one), thaw->traced),
                                 dim_bind(dim_bind(needed.b, one), thaw->traced)};
            fails = requirement_holds(tried) == TRUTH_NO;
        }
        if (fails)
            return true;
    }
    return false;
}

static Status note_repair(Thaw *thaw, const Node *node)
{
    thaw->repair_count += !id_set_has(&thaw->repaired, node->id);
    TRY(id_set_add(&thaw->repaired, node->id));
    return facts_update(thaw->edit->facts, thaw->edit->job);
}

static Status set_target(Thaw *thaw, Node *node, size_t input, Value *near, const Shape *sizes)
{
    Builder builder = builder_before(thaw->edit, node);
    Value *target = build_sizes(&builder, near, sizes);
    TRY(builder.status);
    TRY(node_set_input(thaw->edit, node, input, target));
    return note_repair(thaw, node);
}

/* The input that lists a node's result sizes, aligned at the last axis. */
static bool read_target(const Thaw *thaw, const Node *node, size_t *input, Shape *sizes)
{
    if (!node_is(node, "Expand ConstantOfShape Resize") || node_attribute(node, "axes"))
        return false;
    *input = node_is(node, "Resize") ? 3 : node_is(node, "Expand");
    const Fact *target = fact_of(thaw, node_input(node, *input));
    *sizes = (Shape){0};
    for (size_t i = 0; target->elements && i < target->count; i++)
        shape_push(sizes, target->elements[i].dim);
    return sizes->rank > 0;
}

/* An Expand or Resize that repeats an axis of its input should go on doing so. */
static Status repair_kept_axes(Thaw *thaw, Node *node)
{
    size_t input = 0;
    Shape sizes;
    bool changed = false;
    if (!read_target(thaw, node, &input, &sizes) || !input)
        return STATUS_OK;
    bool expands = node_is(node, "Expand");
    const Fact *data = fact_of(thaw, node_input(node, 0));
    for (int i = 0; i < sizes.rank; i++) {
        Dim size = fact_dim(data, i - sizes.rank);
        if (was(thaw, size, sizes.dims[i]) && (expands ? !dim_is(sizes.dims[i], 1) : i < 2)) {
            sizes.dims[i] = expands ? dim_of(1) : size;
            changed = true;
        }
    }
    return changed ? set_target(thaw, node, input, node_input(node, 0), &sizes) : STATUS_OK;
}

/* Looks upstream for the target that gave an axis, counted from the end, the size that `size` had.
 */
static Status repair_source(Thaw *thaw, const Value *value, int axis, Dim size, int depth)
{
    Node *node = value ? value->producer : NULL;
    size_t input = 0;
    Shape sizes;
    if (!node || depth == MAX_TRACE || !was(thaw, size, fact_dim(fact_of(thaw, value), axis)))
        return STATUS_OK;
    if (read_target(thaw, node, &input, &sizes) && sizes.rank + axis >= 0 &&
        was(thaw, size, sizes.dims[sizes.rank + axis])) {
        sizes.dims[sizes.rank + axis] = size;
        return set_target(thaw, node, input, NULL, &sizes);
    }
    const Fact *result = fact_of(thaw, value);
    size_t followed = 0;
    for (size_t i = 0; i < node->inputs.count && !followed; i++) {
        const Value *operand = node_input(node, i);
        if (fact_of(thaw, operand)->rank != result->rank || node_is(node, "Transpose Reshape"))
            continue;
        size_t before = edit_mark(thaw->edit);
        TRY(repair_source(thaw, operand, axis, size, i ? MAX_TRACE - 1 : depth + 1));
        followed = edit_mark(thaw->edit) - before;
    }
    return STATUS_OK;
}

/* The axes in which an operand has to agree with the others, where it cannot be broadcast. */
static bool must_match(const Node *node, size_t input, int axis, int rank)
{
    if (node_is(node, "LSTM GRU RNN"))
        return (input == 5 || input == 6) && axis == (node_int(node, "layout", 0) ? 0 : 1);
    int64_t joined = node_int(node, "axis", 0);
    return node_is(node, "Concat") && axis != joined && axis != joined + rank;
}

/* Constant folding leaves a class token or an initial state with a batch of 1. */
static Status expand_operand(Thaw *thaw, Node *node, size_t input, int axis, Dim size)
{
    Value *operand = node_input(node, input);
    Shape sizes = shape_of(fact_of(thaw, operand));
    for (int i = 0; i < sizes.rank; i++)
        sizes.dims[i] = i == axis ? size : dim_of(1);
    Builder builder = builder_before(thaw->edit, node);
    Value *expanded = BUILD(&builder, "Expand", operand, build_sizes(&builder, NULL, &sizes));
    TRY(builder.status);
    TRY(node_set_input(thaw->edit, node, input, expanded));
    return note_repair(thaw, node);
}

/* Whether a value is computed from the data of an input, which would have to be freed as well. */
static bool is_fed(const Thaw *thaw, const Value *value, int depth)
{
    if (!value || value->initializer || fact_of(thaw, value)->elements)
        return false;
    bool fed = !value->producer || depth == MAX_TRACE || value->producer->inputs.count > 3;
    for (size_t i = 0; !fed && i < value->producer->inputs.count; i++)
        fed = is_fed(thaw, node_input(value->producer, i),
                     i ? MAX_TRACE - 1 + (depth >= MAX_TRACE - 1) : depth + 1);
    return fed;
}

/* A constant that only repeats itself along an axis loses nothing by having it as 1. */
static Status shrink_operand(Thaw *thaw, Node *node, size_t input, int axis)
{
    const Tensor *whole = value_constant(thaw->edit->scratch, node_input(node, input));
    const Tensor *slice = NULL;
    if (whole)
        TRY(tensor_unrepeat(thaw->edit, whole, (size_t)axis, &slice));
    if (!slice)
        return STATUS_OK;
    Builder builder = builder_before(thaw->edit, node);
    Value *constant = build_constant(&builder, slice);
    TRY(builder.status);
    TRY(node_set_input(thaw->edit, node, input, constant));
    return note_repair(thaw, node);
}

/* Whether an operand or the target has `size` on an axis, counted from the end. */
static bool meets(const Thaw *thaw, const Node *node, int axis, Dim size)
{
    Shape sizes;
    bool found = read_target(thaw, node, &(size_t){0}, &sizes) && sizes.rank + axis >= 0 &&
                 dim_identical(sizes.dims[sizes.rank + axis], size);
    for (size_t i = 0; i < node->inputs.count; i++)
        found |= dim_identical(fact_dim(fact_of(thaw, node_input(node, i)), axis), size);
    return found;
}

static Status repair_operand(Thaw *thaw, Node *node, size_t input, Dim size, bool broadcasts)
{
    int rank = fact_of(thaw, node_input(node, input))->rank;
    for (int axis = 0; axis < rank; axis++) {
        Dim old = fact_dim(fact_of(thaw, node_input(node, input)), axis);
        bool matches = must_match(node, input, axis, rank);
        if (!was(thaw, size, old) || !(meets(thaw, node, axis - rank, size) || (matches && !node_is(node, "Concat"))))
            continue;
        size_t mark = edit_mark(thaw->edit);
        TRY(repair_source(thaw, node_input(node, input), axis - rank, size, 0));
        if (mark != edit_mark(thaw->edit) || (matches && node_opset(node) < 8))
            continue;
        if (!dim_is(old, 1) && (matches || broadcasts))
            TRY(shrink_operand(thaw, node, input, axis));
        const Value *operand = node_input(node, input);
        if (matches && dim_is(fact_dim(fact_of(thaw, operand), axis), 1) && !is_fed(thaw, operand, 0))
            TRY(expand_operand(thaw, node, input, axis, size));
    }
    return STATUS_OK;
}

static Status repair_operands(Thaw *thaw, Node *node)
{
    RequirementList needs = facts_requirements(thaw->edit->facts, node);
    for (size_t i = 0; i < needs.count; i++) {
        Requirement needed = needs.items[i];
        Dim size = was(thaw, needed.a, needed.b) ? needed.a : needed.b;
        for (size_t k = 0; pins_a_size(thaw, needed) && k < node->inputs.count; k++)
            TRY(repair_operand(thaw, node, k, size, needed.kind == REQUIRE_BROADCAST));
    }
    return STATUS_OK;
}

static Status repair_graph(Thaw *thaw, const Graph *graph, int depth);

static Status repair_node(Thaw *thaw, Node *node, int depth)
{
    Edit *edit = thaw->edit;
    Function *function = edit->model->functions.count ? node_function(node) : NULL;
    Shape shape;
    if (function && depth < MAX_CALL_DEPTH && !pointer_map_get(&thaw->entered, function)) {
        TRY(pointer_map_put(&thaw->entered, function, function));
        return repair_graph(thaw, function->body, depth + 1);
    }
    if (node_is(node, "Reshape") && !id_set_has(&thaw->repaired, node->id) &&
        reshape_intended(edit->facts, edit->scratch, node, thaw->traced, &shape)) {
        TRY(edit_retarget_reshape(edit, node, &shape));
        return note_repair(thaw, node);
    }
    TRY(repair_kept_axes(thaw, node));
    return repair_operands(thaw, node);
}

/* New nodes go before the one in hand, so the walk can go on. */
static Status repair_graph(Thaw *thaw, const Graph *graph, int depth)
{
    EACH_NODE_DEEP (node, graph)
        if (!facts_never_runs(thaw->edit->facts, node->graph))
            TRY(repair_node(thaw, node, depth));
    return STATUS_OK;
}

/* Loops, functions and unsorted graphs carry a size back to nodes that were passed already. */
static Status repair_model(Thaw *thaw)
{
    Edit *edit = thaw->edit;
    size_t mark = SIZE_MAX;
    for (int pass = 0; pass < MAX_PASSES && mark != edit_mark(edit); pass++) {
        mark = edit_mark(edit);
        thaw->entered = (PointerMap){.arena = edit->scratch};
        TRY(repair_graph(thaw, edit->model->main, 0));
    }
    return STATUS_OK;
}

static Status find_problem(const Thaw *thaw, const Node *node, Str *message)
{
    DiagnosticList found = {0};
    TRY(facts_diagnose_node(thaw->edit->facts, thaw->edit->scratch, node, &found));
    *message = found.count && !found.items[0].value ? found.items[0].message : (Str){0};
    return STATUS_OK;
}

static Status find_obstacle(const Thaw *thaw, const Node *node, Str *obstacle)
{
    Edit *edit = thaw->edit;
    TRY(find_problem(thaw, node, obstacle));
    RequirementList needs = facts_requirements(edit->facts, node);
    for (size_t i = 0; i < needs.count && !obstacle->size; i++)
        if (pins_a_size(thaw, needs.items[i]))
            *obstacle = str_format(edit->scratch, "it needs %.*s to match %.*s",
                                   STR_ARG(dim_text(edit->scratch, needs.items[i].a)),
                                   STR_ARG(dim_text(edit->scratch, needs.items[i].b)));
    const Fact *data = fact_of(thaw, node_input(node, 0));
    for (int i = 0; node_is(node, "Squeeze") && i < data->rank; i++)
        if (was(thaw, data->dims[i], dim_of(1)) && fact_of(thaw, node_output(node, 0))->rank < 0)
            *obstacle = STR("it names no axes, and so drops the axis only while its size is 1");
    const Value *positions = node_is(node, "Gather") ? node_input(node, 1) : NULL;
    Dim count = fact_size(fact_of(thaw, positions));
    if (value_is_constant(positions) && !dim_is(count, 1) && was(thaw, fact_dim(data, node_int(node, "axis", 0)), count))
        *obstacle = STR("it takes a constant list of positions, as many as the axis had");
    return STATUS_OK;
}

/* A count that equals an old size may be a coincidence, so it is no reason to refuse. */
static bool counts_to_old_size(const Thaw *thaw, const Node *node)
{
    bool is_loop = node_is(node, "Loop");
    const Fact *limit = fact_of(thaw, is_loop || node_is(node, "Slice") ? node_input(node, is_loop ? 0 : 2) : NULL);
    for (size_t i = 0; limit->elements && i < limit->count; i++)
        for (size_t k = 0; k < thaw->traced.count; k++) {
            Binding old = thaw->traced.items[k];
            const Fact *result = fact_of(thaw, node_output(node, 0));
            bool is_cut = false;
            for (int axis = 0; axis < result->rank; axis++)
                is_cut |= dim_has_choice(result->dims[axis]) && was(thaw, result->dims[axis], dim_of(old.size));
            if (old.size > 1 && dim_is(limit->elements[i].dim, old.size) && (is_loop || is_cut))
                return true;
        }
    return false;
}

static Status refuse_obstacles(const Thaw *thaw)
{
    Edit *edit = thaw->edit;
    bool is_blind = false;
    EACH_NODE_DEEP (node, edit->model->main) {
        Str obstacle = {0};
        if (!id_set_has(&thaw->broken, node->id) && !facts_never_runs(edit->facts, node->graph))
            TRY(find_obstacle(thaw, node, &obstacle));
        if (obstacle.size)
            return FAIL(edit->job, STATUS_REFUSED,
                        "%.*s '%.*s' ties the axis to its old size: %.*s; patch that node, or name "
                        "the inputs that share the axis together",
                        STR_ARG(operator_label(edit->scratch, node->kind)),
                        STR_ARG(node_label(edit->scratch, node)), STR_ARG(obstacle));
        if (counts_to_old_size(thaw, node))
            job_notice(edit->job, "'%.*s' still counts to the old size; change its limit if that stood for the axis",
                       STR_ARG(node_label(edit->scratch, node)));
        Cause cause = facts_derived(edit->facts, node_output(node, 0))->cause;
        if (!is_blind && cause.kind == CAUSE_OPERATOR && cause.node == node->id) {
            is_blind = true;
            job_notice(edit->job,
                       "sizes cannot be followed past '%.*s' without a signature, so run the model "
                       "at another size to be sure",
                       STR_ARG(node_label(edit->scratch, node)));
        }
    }
    return STATUS_OK;
}

static Status note_old_size(Thaw *thaw, const Value *input, Str symbol, const Axis *old)
{
    for (size_t i = 0; axis_is_size(old) && i < thaw->traced.count; i++) {
        Binding known = thaw->traced.items[i];
        if (str_equal(known.symbol, symbol) && known.size != old->size)
            return FAIL(
                thaw->edit->job, STATUS_REFUSED,
                "'%.*s' cannot stand both for %lld and for the %lld of '%.*s'; use two symbols",
                STR_ARG(symbol), (long long)known.size, (long long)old->size, STR_ARG(input->name));
        if (str_equal(known.symbol, symbol))
            return STATUS_OK;
    }
    bool is_traced = axis_is_size(old) && old->size > 0 && old->size < INT32_MAX;
    return is_traced ? PUSH(thaw->edit->scratch, &thaw->traced, (Binding){symbol, old->size})
                     : STATUS_OK;
}

static Status free_input(Thaw *thaw, Value *input, FreedAxisList freed)
{
    Edit *edit = thaw->edit;
    const Type *old = input->input ? input->input->type : NULL;
    if (input->graph != edit->model->main || !input->input || value_is_constant(input))
        return FAIL(edit->job, STATUS_REFUSED,
                    "'%.*s' is not an input of the model; 'info' lists them", STR_ARG(input->name));
    if (!old || !type_kind_has_shape(old->kind) || old->rank < 0)
        return FAIL(edit->job, STATUS_REFUSED, "'%.*s' states no shape; give it one with 'type'",
                    STR_ARG(input->name));
    Axis *axes;
    Type *type = type_clone(edit->arena, old, &axes);
    NEED(type);
    for (size_t i = 0; i < freed.count; i++) {
        int64_t axis = freed.items[i].axis + (freed.items[i].axis < 0 ? old->rank : 0);
        if (axis < 0 || axis >= old->rank)
            return FAIL(edit->job, STATUS_REFUSED, "'%.*s' has rank %d, and so no axis %lld",
                        STR_ARG(input->name), old->rank, (long long)freed.items[i].axis);
        Str symbol = str_copy(edit->arena, freed.items[i].symbol);
        TRY(note_old_size(thaw, input, symbol, &old->axes[axis]));
        axes[axis] = (Axis){AXIS_SYMBOL, .symbol = symbol, .origin = axes[axis].origin};
    }
    return value_set_input(edit, input, declaration_new(edit->model, type, input->input));
}

Status edit_free_axes(Edit *edit, ValueList inputs, FreedAxisList axes, size_t *repaired)
{
    Thaw thaw = {edit, .broken = {edit->scratch}, .repaired = {edit->scratch}};
    TRY(facts_update(edit->facts, edit->job));
    EACH_NODE_DEEP (node, edit->model->main) {
        Str problem;
        TRY(find_problem(&thaw, node, &problem));
        if (problem.size)
            TRY(id_set_add(&thaw.broken, node->id));
    }
    for (size_t i = 0; i < inputs.count; i++)
        TRY(free_input(&thaw, inputs.items[i], axes));
    /* Stored shapes would otherwise stand in for the old sizes past custom operators. */
    TRY(edit_settle(edit));
    TRY(repair_model(&thaw));
    *repaired = thaw.repair_count;
    return refuse_obstacles(&thaw);
}

bool reshape_is_repairable(const Facts *facts, Arena *arena, const Node *node)
{
    BindingList traced;
    Shape shape;
    return node_is(node, "Reshape") && reshape_traced_sizes(facts, arena, node, &traced) &&
           reshape_intended(facts, arena, node, traced, &shape);
}

static bool is_frozen(const Facts *facts, const Node *node)
{
    RequirementList needs = facts_requirements(facts, node);
    for (size_t i = 0; i < needs.count; i++)
        if (needs.items[i].kind == REQUIRE_COUNT && dim_is_constant(needs.items[i].b))
            return true;
    return false;
}

Status edit_thaw_reshapes(Edit *edit, NodeList reshapes, size_t *repaired)
{
    Thaw thaw = {edit, .repaired = {edit->scratch}};
    TRY(facts_update(edit->facts, edit->job));
    for (size_t i = 0; i < reshapes.count; i++) {
        const Node *node = reshapes.items[i];
        Str label = node_label(edit->scratch, node);
        if (!node_is(node, "Reshape"))
            return FAIL(edit->job, STATUS_REFUSED,
                        "'%.*s' is no Reshape; 'thaw op:Reshape' takes all that are",
                        STR_ARG(label));
        if (reshape_is_repairable(edit->facts, edit->scratch, node) &&
            reshape_traced_sizes(edit->facts, edit->scratch, node, &thaw.traced))
            TRY(repair_model(&thaw));
        else if (is_frozen(edit->facts, node))
            return FAIL(edit->job, STATUS_REFUSED,
                        "the sizes that '%.*s' was traced at cannot be told from its target; set "
                        "another with 'const'",
                        STR_ARG(label));
    }
    *repaired = thaw.repair_count;
    return STATUS_OK;
}
