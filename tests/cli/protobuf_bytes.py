"""Writes protobuf by hand, in ways that no library would."""


def varint(number: int, padding: int = 0) -> bytes:
    groups = [number >> shift & 127 for shift in range(0, max(number.bit_length(), 1), 7)]
    groups += [0] * padding
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


def field(number: int, contents: bytes | int, padding: int = 0) -> bytes:
    if isinstance(contents, int):
        return varint(number << 3) + varint(contents, padding)
    return varint(number << 3 | 2) + varint(len(contents), padding) + contents


def model_of(graph: bytes) -> bytes:
    return field(1, 8) + field(7, graph) + field(8, field(2, 17))
