/* Commands: rules, rewrite and lower. */
#include "command/groups.h"

const CommandGroup commands_rules = {"Rewrite"};
