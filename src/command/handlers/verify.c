/* Commands: verify. */
#include "command/groups.h"

const CommandGroup commands_verify = {"Run"};
