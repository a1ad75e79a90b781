/* Turns the syntax of ONNX text into nodes and values. */
#ifndef ONNXED_FORMAT_TEXT_BUILD_H
#define ONNXED_FORMAT_TEXT_BUILD_H

#include "format/text/syntax.h"
#include "graph/change.h"

/* Fills an empty graph. Like a binary file, the text may repeat names and read undefined ones. */
MUST_CHECK Status text_build_graph(Edit *edit, const Lexer *lexer, const TextGraph *text,
                                   Graph *graph);

#endif
