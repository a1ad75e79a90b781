/* Commands: probe. */
#include "command/groups.h"

const CommandGroup commands_probe = {"Run"};
