/* Commands: cut and delete. */
#include "command/groups.h"

const CommandGroup commands_cut = {"Edit"};
