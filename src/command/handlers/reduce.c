/* Commands: reduce. */
#include "command/groups.h"

const CommandGroup commands_reduce = {"Run"};
