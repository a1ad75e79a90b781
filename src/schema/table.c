/* Holds the generated operator table and finds entries in it. */
#include "schema/schema.h"

#include "base/suggest.h"
#include "graph/query.h"

#include <string.h>

typedef struct {
    char name[SCHEMA_NAME_SIZE];
    bool standard;
    uint8_t newest;
    uint16_t first, count;
} Domain;

/* The vocabulary of the generated file. */
/* clang-format off */
#define ONE(name, parameter, types) {name, FORMAL_REQUIRED, parameter, types}
#define MAYBE(name, parameter, types) {name, FORMAL_OPTIONAL, parameter, types}
#define MANY(name, parameter, types) {name, FORMAL_VARIADIC, parameter, types}
#define REQUIRED(name, type) {name, ATTR_##type, true, false, ""}
#define OPTIONAL(name, type) {name, ATTR_##type, false, false, ""}
#define DEFAULT(name, type, text) {name, ATTR_##type, false, true, text}
/* clang-format on */

#include "operators.inc" /* Generated, in proto/. */

static const Domain *find_domain(Str name)
{
    if (domain_is_default(name))
        return &domains[0];
    for (size_t i = 1; i < COUNT_OF(domains); i++)
        if (str_is(name, domains[i].name))
            return &domains[i];
    return NULL;
}

bool schema_domain(size_t index, Str *domain)
{
    if (index >= COUNT_OF(domains))
        return false;
    *domain = str_from(domains[index].name);
    return true;
}

bool domain_is_standard(Str domain)
{
    const Domain *found = find_domain(domain);
    return found && found->standard;
}

int64_t schema_newest_opset(Str domain)
{
    const Domain *found = find_domain(domain);
    return found ? found->newest : 0;
}

int64_t schema_newest_ir(void)
{
    return NEWEST_IR;
}

SchemaArray schema_all(Str domain)
{
    const Domain *found = find_domain(domain);
    return found ? (SchemaArray){&schemas[found->first], found->count} : (SchemaArray){schemas, 0};
}

/* Names in the table are padded with NULs, so a bounded comparison is enough. */
static bool name_is(const char *name, Str text)
{
    return text.size > 0 && text.size < SCHEMA_NAME_SIZE && name[0] == text.data[0] &&
           name[text.size] == '\0' && name[text.size - 1] != '\0' &&
           memcmp(name, text.data, text.size) == 0;
}

SchemaArray schema_versions(Str domain, Str op)
{
    SchemaArray all = schema_all(domain);
    size_t low = 0;
    size_t high = op.size > 0 && op.size < SCHEMA_NAME_SIZE ? all.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memcmp(all.items[middle].name, op.data, op.size) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (high < all.count && name_is(all.items[high].name, op))
        high++;
    return (SchemaArray){all.items + low, high - low};
}

const Schema *schema_find(Str domain, Str op, int64_t opset)
{
    SchemaArray versions = schema_versions(domain, op);
    for (size_t i = versions.count; i > 0; i--)
        if (versions.items[i - 1].since <= opset)
            return &versions.items[i - 1];
    return NULL;
}

const Schema *node_schema(const Node *node)
{
    return schema_find(node->kind->domain, node->kind->op, node_opset(node));
}

bool schema_is_standard(const Schema *schema)
{
    return schema && !(schema->flags & (SCHEMA_DEPRECATED | SCHEMA_RUNTIME_ONLY));
}

const Schema *schema_cached(SchemaCache *cache, const Operator *kind, int64_t opset)
{
    uint64_t mixed = ((uint64_t)(uintptr_t)kind + (uint64_t)opset) * UINT64_C(0x9e3779b97f4a7c15);
    size_t slot = (size_t)(mixed >> 32) % COUNT_OF(cache->slots);
    if (cache->slots[slot].kind != kind || cache->slots[slot].opset != opset) {
        cache->slots[slot].kind = kind;
        cache->slots[slot].opset = opset;
        cache->slots[slot].schema = schema_find(kind->domain, kind->op, opset);
    }
    return cache->slots[slot].schema;
}

const char *schema_suggest(Arena *arena, Str domain, Str op)
{
    Suggestions near = {.typed = op};
    SchemaArray all = schema_all(domain);
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || strcmp(all.items[i].name, all.items[i - 1].name) != 0)
            suggest_offer(&near, str_from(all.items[i].name));
    return suggest_text(&near, arena);
}

static const Formal *formal_for_slot(const Formal *list, size_t count, size_t index)
{
    if (index < count)
        return &list[index];
    return count > 0 && list[count - 1].option == FORMAL_VARIADIC ? &list[count - 1] : NULL;
}

const Formal *schema_input(const Schema *schema, size_t index)
{
    return formal_for_slot(&formals[schema->first_formal], schema->input_count, index);
}

const Formal *schema_output(const Schema *schema, size_t index)
{
    return formal_for_slot(&formals[schema->first_formal + schema->input_count],
                           schema->output_count, index);
}

const TypeSet *formal_types(const Formal *formal)
{
    return &type_sets[formal->types];
}

const AttributeSchema *schema_attribute_at(const Schema *schema, size_t index)
{
    return index < schema->attribute_count ? &attributes[schema->first_attribute + index] : NULL;
}

const AttributeSchema *schema_attribute(const Schema *schema, Str name)
{
    const AttributeSchema *list = &attributes[schema->first_attribute];
    for (size_t i = 0; i < schema->attribute_count; i++)
        if (name_is(list[i].name, name))
            return &list[i];
    return NULL;
}
