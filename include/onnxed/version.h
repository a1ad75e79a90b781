/* The version of libonnxed. */
#ifndef ONNXED_VERSION_H
#define ONNXED_VERSION_H

#define ONNXED_VERSION "0.1.0"

#endif
