/* Commands: run. */
#include "command/groups.h"

const CommandGroup commands_run = {"Run"};
