/* Commands: rename, domain, optype and attr. */
#include "command/groups.h"

const CommandGroup commands_patch = {"Edit"};
