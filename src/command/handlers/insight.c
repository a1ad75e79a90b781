/* Commands: why and cost. */
#include "command/groups.h"

const CommandGroup commands_insight = {"Inspect"};
