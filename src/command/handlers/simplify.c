/* Commands: simplify. */
#include "command/groups.h"

const CommandGroup commands_simplify = {"Rewrite"};
