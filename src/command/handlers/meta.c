/* Commands: meta and relink. */
#include "command/groups.h"

const CommandGroup commands_meta = {"Edit"};
