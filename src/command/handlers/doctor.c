/* Commands: doctor and explain. */
#include "command/groups.h"

const CommandGroup commands_doctor = {"Teach"};
