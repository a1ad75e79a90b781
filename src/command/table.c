/* The one table of commands, and their usage lines. */
#include "command/arguments.h"
#include "command/groups.h"
#include "command/shell.h"

static const CommandGroup *const groups[] = {
    &commands_overview,  &commands_listing, &commands_show,    &commands_insight,
    &commands_tensor,    &commands_diff,    &commands_print,   &commands_help,
    &commands_select,    &commands_cut,     &commands_patch,   &commands_wiring,
    &commands_interface, &commands_typing,  &commands_combine, &commands_meta,
    &commands_tidy,      &commands_history, &commands_save,    &commands_rules,
    &commands_simplify,  &commands_convert, &commands_run,     &commands_probe,
    &commands_verify,    &commands_reduce,  &commands_doctor,  &commands_explain,
};

const CommandGroup *shell_group(const Shell *shell, size_t index)
{
    if (index < COUNT_OF(groups))
        return groups[index];
    return index == COUNT_OF(groups) ? shell->extra : NULL;
}

static const Command *find_in(const CommandGroup *group, Str name)
{
    for (size_t i = 0; group && i < group->count; i++)
        if (str_is(name, group->commands[i].name))
            return &group->commands[i];
    return NULL;
}

const Command *shell_find_command(const Shell *shell, Str name)
{
    const Command *command = find_in(shell->extra, name);
    for (size_t i = 0; !command && i < COUNT_OF(groups); i++)
        command = find_in(groups[i], name);
    return command;
}

Str param_usage(Arena *arena, const Param *param)
{
    Buffer usage = {.arena = arena};
    bool option = param_is_option(param);
    if (option)
        buffer_add_text(&usage, param->name);
    if (param->kind == PARAM_FLAG)
        return buffer_str(&usage);
    buffer_add_text(&usage, option ? " " : "");
    const char *label = param->label ? param->label : option ? "VALUE" : param->name;
    for (; *label; label++)
        buffer_add_char(&usage,
                        (char)(*label == ' ' && param->kind == PARAM_CHOICE ? '|' : *label));
    buffer_add_text(&usage, param_is_list(param) ? "..." : "");
    return buffer_str(&usage);
}

Str command_usage(Arena *arena, const Command *command)
{
    Buffer usage = {.arena = arena};
    buffer_add_text(&usage, command->name);
    for (const Param *param = command->params; param && param->name; param++) {
        bool optional =
            param_is_option(param) || param->arity == ARITY_OPTIONAL || param->arity == ARITY_ANY;
        buffer_add_text(&usage, optional ? " [" : " ");
        buffer_add(&usage, param_usage(arena, param));
        buffer_add_text(&usage, optional ? "]" : "");
    }
    return buffer_str(&usage);
}
