/* Commands: prune and sort. */
#include "command/groups.h"

const CommandGroup commands_tidy = {"Edit"};
