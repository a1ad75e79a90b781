#!/bin/sh
# Usage: embed.sh NAME FILE...
# Writes C source that holds the files as `embedded_NAME` (see embedded.h).
set -eu
name=$1
shift
echo '#include "base/embedded.h"'
index=0
for file; do
    index=$((index + 1))
    echo "static const unsigned char file_$index[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
done
echo "extern const Embedded embedded_$name[];"
echo "const Embedded embedded_$name[] = {"
index=0
for file; do
    index=$((index + 1))
    stem=${file##*/}
    echo "{\"${stem%.*}\", {(const char *)file_$index, sizeof file_$index - 1}},"
done
echo '{0}};'
