/* Commands: cast, input, output and const. */
#include "command/groups.h"

const CommandGroup commands_interface = {"Edit"};
