/* Commands: tensor. */
#include "command/groups.h"

const CommandGroup commands_tensor = {"Inspect"};
