/* Decodes text files and evens out their line ends. */
#include "base/textfile.h"

#include "base/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_LIMIT = 256 << 20, READ_SIZE = 16 << 10 };

typedef enum { ENCODING_UTF8, ENCODING_UTF16_LITTLE, ENCODING_UTF16_BIG } Encoding;

/* Takes off any byte-order mark. Without one, UTF-16 shows by the NULs in its first characters. */
static Encoding take_encoding(Str *bytes)
{
    if (str_skip(bytes, "\xff\xfe"))
        return ENCODING_UTF16_LITTLE;
    if (str_skip(bytes, "\xfe\xff"))
        return ENCODING_UTF16_BIG;
    if (str_skip(bytes, "\xef\xbb\xbf") || bytes->size < 2 || !bytes->data[0] == !bytes->data[1])
        return ENCODING_UTF8;
    return bytes->data[0] ? ENCODING_UTF16_LITTLE : ENCODING_UTF16_BIG;
}

static uint32_t unit_at(Str bytes, size_t at, Encoding encoding)
{
    const unsigned char *pair = (const unsigned char *)bytes.data + at;
    size_t high = encoding == ENCODING_UTF16_LITTLE;
    return (uint32_t)pair[high] << 8 | pair[!high];
}

static Status decode_utf16(Job *job, Str bytes, Encoding encoding, Buffer *out)
{
    if (bytes.size % 2)
        return FAIL(job, STATUS_IO, "the text starts as UTF-16 but ends in half a character");
    for (size_t at = 0; at < bytes.size; at += 2) {
        uint32_t code = unit_at(bytes, at, encoding);
        if (code >> 11 == 0xd800 >> 11) {
            at += 2;
            uint32_t low = at < bytes.size ? unit_at(bytes, at, encoding) : 0;
            if (code >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
                return FAIL(job, STATUS_IO, "the UTF-16 text is damaged near byte %zu", at);
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
        utf8_encode(out, code);
    }
    return STATUS_OK;
}

Status text_normalize(Job *job, Arena *arena, Str bytes, Str *text)
{
    Encoding encoding = take_encoding(&bytes);
    if (encoding != ENCODING_UTF8) {
        Buffer decoded = {.arena = arena};
        TRY(decode_utf16(job, bytes, encoding, &decoded));
        bytes = buffer_str(&decoded);
    }
    char *out = arena_alloc_raw(arena, bytes.size + 1);
    NEED(out && !arena->failed);
    size_t size = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (bytes.data[i] != '\r')
            out[size++] = bytes.data[i];
        else if (i + 1 == bytes.size || bytes.data[i + 1] != '\n')
            out[size++] = '\n';
    }
    out[size] = '\0';
    *text = (Str){out, size};
    return STATUS_OK;
}

static Status read_all(Job *job, int descriptor, Buffer *bytes)
{
    char block[READ_SIZE];
    for (;;) {
        ssize_t got = read(descriptor, block, sizeof block);
        if (!got)
            return STATUS_OK;
        if (got < 0 && errno != EINTR)
            return FAIL(job, STATUS_IO, "%s", strerror(errno));
        if (bytes->size > TEXT_LIMIT)
            return FAIL(job, STATUS_IO, "it is larger than the limit of %d MiB for text",
                        TEXT_LIMIT >> 20);
        if (got > 0)
            buffer_add(bytes, (Str){block, (size_t)got});
        NEED(!bytes->arena->failed);
    }
}

Status text_read_stream(Job *job, Arena *arena, int descriptor, const char *name, Str *text)
{
    Arena temporary = {0};
    Buffer bytes = {.arena = &temporary};
    Status status = read_all(job, descriptor, &bytes);
    if (status == STATUS_OK)
        status = text_normalize(job, arena, buffer_str(&bytes), text);
    arena_free(&temporary);
    if (status == STATUS_IO)
        job_add_context(job, "cannot read %s", name);
    return status;
}

Status text_read_file(Job *job, Arena *arena, const char *path, Str *text)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(job, STATUS_IO, "cannot read %s: %s", path, strerror(errno));
    Status status = text_read_stream(job, arena, descriptor, path, text);
    close(descriptor);
    return status;
}

size_t text_typographic_quote(Str text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    return length && code >= 0x2018 && code <= 0x201f ? length : 0;
}
