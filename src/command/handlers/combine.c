/* Commands: merge and graft. */
#include "command/groups.h"

const CommandGroup commands_combine = {"Edit"};
