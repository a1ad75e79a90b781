/* Hands single, small messages to protobuf-c, which allocates in an arena. */
#ifndef ONNXED_FORMAT_MESSAGE_H
#define ONNXED_FORMAT_MESSAGE_H

#include "base/str.h"

#include "onnx.pb-c.h"

/* NULL if the bytes are malformed, or if the arena has failed. protobuf-c has no limit on depth, so
 * the caller must have bounded it. */
void *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Str bytes);
/* Gives the empty string on failure and marks the arena. */
Str message_pack(Arena *arena, const ProtobufCMessage *message);

static inline Str str_of_data(ProtobufCBinaryData data)
{
    return (Str){(const char *)data.data, data.len};
}

/* For packing, which does not write to it. */
static inline ProtobufCBinaryData data_of_str(Str text)
{
    return (ProtobufCBinaryData){text.size, (uint8_t *)(text.size ? text.data : "")};
}

#endif
