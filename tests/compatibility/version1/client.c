/* The C interface of the first release. It compiles only while the headers agree with it, and links
 * only while the library has every function. */
#include <onnxed/onnxed.h>

_Static_assert(ONNXED_OK == 0 && ONNXED_USAGE == 1 && ONNXED_NOT_FOUND == 2 &&
                   ONNXED_AMBIGUOUS == 3 && ONNXED_REFUSED == 4 && ONNXED_IO == 5 &&
                   ONNXED_RUNTIME == 6 && ONNXED_CANCELLED == 7 && ONNXED_NO_MEMORY == 8 &&
                   sizeof(onnxed_status) == sizeof(int),
               "status codes");
_Static_assert(ONNXED_SAVE_FORCE == 1 && ONNXED_SAVE_EXTERNAL_DATA == 2 && ONNXED_SAVE_INLINE == 4,
               "flags of save");

/* Ids and the callback are spelled out, so that a change of their types shows too. */
typedef uint64_t Id;
typedef onnxed_model *Handle;
typedef const onnxed_model *Reader;
typedef const char *Text;
typedef int (*Progress)(void *, Text, uint64_t, uint64_t);

#define FUNCTION(result, name, ...) result (*const kept_##name)(__VA_ARGS__) = onnxed_##name

FUNCTION(Text, version, void);
FUNCTION(onnxed_status, open, Text, Handle *);
FUNCTION(onnxed_status, open_memory, const void *, uint64_t, Handle *);
FUNCTION(void, close, Handle);
FUNCTION(Text, message, Reader);
FUNCTION(void, set_progress, Handle, Progress, void *);
FUNCTION(onnxed_status, exec, Handle, Text, Text *);
FUNCTION(onnxed_status, check, Handle, uint64_t *);
FUNCTION(onnxed_status, save, Handle, Text, uint32_t);
FUNCTION(Id, graph_main, Handle);
FUNCTION(Id, graph_function, Handle, uint64_t);
FUNCTION(Id, graph_first_node, Reader, Id);
FUNCTION(Id, graph_input, Reader, Id, uint64_t);
FUNCTION(Id, graph_output, Reader, Id, uint64_t);
FUNCTION(onnxed_status, node_find, Handle, Text, Id *);
FUNCTION(Id, node_next, Reader, Id);
FUNCTION(Text, node_name, Reader, Id, uint64_t *);
FUNCTION(Text, node_op, Reader, Id);
FUNCTION(Text, node_domain, Reader, Id);
FUNCTION(uint64_t, node_input_count, Reader, Id);
FUNCTION(uint64_t, node_output_count, Reader, Id);
FUNCTION(Id, node_input, Reader, Id, uint64_t);
FUNCTION(Id, node_output, Reader, Id, uint64_t);
FUNCTION(Id, node_subgraph, Handle, Id, uint64_t);
FUNCTION(onnxed_status, value_find, Handle, Text, Id *);
FUNCTION(Text, value_name, Reader, Id, uint64_t *);
FUNCTION(Id, value_producer, Reader, Id);
FUNCTION(Id, value_user, Reader, Id, uint64_t);
FUNCTION(onnxed_status, value_type, Handle, Id, int32_t *, int64_t *);
FUNCTION(onnxed_status, value_dim, Handle, Id, uint64_t, int64_t *, Text *);
FUNCTION(onnxed_status, value_read, Handle, Id, uint64_t, uint64_t, void *, uint64_t);
FUNCTION(onnxed_status, cut, Handle, const Id *, uint64_t, const Id *, uint64_t);
FUNCTION(onnxed_status, node_delete, Handle, Id);
FUNCTION(onnxed_status, value_rename, Handle, Id, Text);
FUNCTION(onnxed_status, node_rename, Handle, Id, Text);
FUNCTION(onnxed_status, node_set_domain, Handle, Id, Text, int64_t);
FUNCTION(onnxed_status, node_set_op, Handle, Id, Text);
FUNCTION(onnxed_status, node_set_int, Handle, Id, Text, int64_t);
FUNCTION(onnxed_status, node_set_ints, Handle, Id, Text, const int64_t *, uint64_t);
FUNCTION(onnxed_status, node_set_float, Handle, Id, Text, float);
FUNCTION(onnxed_status, node_set_string, Handle, Id, Text, Text);
FUNCTION(onnxed_status, node_unset, Handle, Id, Text);
FUNCTION(onnxed_status, undo, Handle);
FUNCTION(onnxed_status, redo, Handle);

int main(void)
{
    return kept_version()[0] == 0 || sizeof ONNXED_VERSION == 1;
}
