/* Commands: connect, replace, add and insert. */
#include "command/groups.h"

const CommandGroup commands_wiring = {"Edit"};
