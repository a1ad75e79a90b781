/* Commands: type, signature, dim, dynamic and infer. */
#include "command/groups.h"

const CommandGroup commands_typing = {"Edit"};
