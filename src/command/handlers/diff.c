/* Commands: diff. */
#include "command/groups.h"

const CommandGroup commands_diff = {"Inspect"};
