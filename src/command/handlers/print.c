/* Commands: print. */
#include "command/groups.h"

const CommandGroup commands_print = {"Inspect"};
