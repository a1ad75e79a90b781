/* Packs and unpacks with protobuf-c. */
#include "format/message.h"

static void *allocate(void *arena, size_t size)
{
    return arena_alloc_raw(arena, size);
}

static void leave_to_arena(void *arena, void *block)
{
    (void)arena;
    (void)block;
}

void *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Str bytes)
{
    ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
    ProtobufCBinaryData data = data_of_str(bytes);
    void *message = protobuf_c_message_unpack(descriptor, &allocator, data.len, data.data);
    return arena->failed ? NULL : message;
}

Str message_pack(Arena *arena, const ProtobufCMessage *message)
{
    uint8_t *bytes = arena_alloc_raw(arena, protobuf_c_message_get_packed_size(message));
    return (Str){(const char *)bytes, bytes ? protobuf_c_message_pack(message, bytes) : 0};
}
