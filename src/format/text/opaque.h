/* The domain and name of an opaque type, which a Type keeps only in its origin. */
#ifndef ONNXED_FORMAT_TEXT_OPAQUE_H
#define ONNXED_FORMAT_TEXT_OPAQUE_H

#include "format/text/lexer.h"

/* Reads what stands between the parentheses of opaque(domain, name). Both are optional. */
MUST_CHECK Status text_read_opaque(Lexer *lexer, Type *type);
void text_put_opaque(Buffer *out, Arena *scratch, const Type *type);

#endif
