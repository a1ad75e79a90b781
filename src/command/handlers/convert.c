/* Commands: opset, ir, inline, precision and layout. */
#include "command/groups.h"

const CommandGroup commands_convert = {"Rewrite"};
