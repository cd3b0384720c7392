"""clang's containers for device code: offload bundles, plain or compressed, and offload binaries."""

import struct
import zlib
from collections.abc import Iterator

import zstandard

from rocready.binaries.region import Malformed, Region

PLAIN_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"
OFFLOAD_BINARY_MAGIC = b"\x10\xff\x10\xad"
MAGICS = (PLAIN_MAGIC, COMPRESSED_MAGIC, OFFLOAD_BINARY_MAGIC)

HEADER_SIZES = {1: 20, 2: 24, 3: 32}
"""Of a compressed bundle, by its version."""
_TABLE_LIMIT = 1 << 18
"""How much of a compressed bundle is expanded. Its table comes first, and takes under 100 bytes a target."""
_MOST_ENTRIES, _MOST_BLOCKS = 1024, 1 << 18
_MOST_STRINGS = 64
_ENTRY = struct.Struct("<8xQQQQ")
_ZLIB, _ZSTD = 0, 1


def target_ids(data: Region) -> Iterator[list[str]]:
    """The ids in each container. A linker puts one container per source file in a row, with padding."""
    offset = data.find(MAGICS)
    while offset is not None:
        ids, size = first_container(data.part(offset))
        yield ids
        offset = data.find(MAGICS, offset + max(size, 4))


def first_container(data: Region) -> tuple[list[str], int]:
    """The id of each non-empty entry, and the container's size."""
    if data.starts_with(PLAIN_MAGIC):
        return _plain(data, data.size)
    return _compressed(data) if data.starts_with(COMPRESSED_MAGIC) else _offload_binary(data)


def _plain(bundle: Region, whole_size: int) -> tuple[list[str], int]:
    [count] = bundle.unpack("<Q", len(PLAIN_MAGIC))
    if count > _MOST_ENTRIES:
        raise Malformed
    ids, position, end = [], len(PLAIN_MAGIC) + 8, 0
    for _ in range(count):
        offset, size, id_size = bundle.unpack("<QQQ", position)
        if offset + size > whole_size or id_size == 0:
            raise Malformed
        if size:
            ids.append(bundle.part(position + 24, id_size).text(0))
        position += 24 + id_size
        end = max(end, position, offset + size)
    return ids, end


def _compressed(bundle: Region) -> tuple[list[str], int]:
    version, method = bundle.unpack("<4xHH", 0)
    if version == 1:  # It does not state its size.
        [whole_size], size = bundle.unpack("<I", 8), None
    elif version in (2, 3):
        size, whole_size = bundle.unpack("<II" if version == 2 else "<QQ", 8)
    else:
        raise Malformed
    header_size = HEADER_SIZES[version]
    stream = bundle.part(0, size).part(header_size)
    table = Region.of(_expand_start(stream.peek(0, 2 * _TABLE_LIMIT), method))
    if not table.starts_with(PLAIN_MAGIC):
        raise Malformed
    ids = _plain(table, whole_size)[0]
    if size and method == _ZLIB:
        return ids, size
    stream_size = _stream_size(stream, method, whole_size)
    return ids, size or header_size + stream_size


def _expand_start(data: bytes, method: int) -> bytes:
    try:
        if method == _ZLIB:
            return zlib.decompressobj().decompress(data, _TABLE_LIMIT)
        if method == _ZSTD:
            # clang asks for long-distance matching, with windows beyond the default limit.
            return zstandard.ZstdDecompressor(max_window_size=1 << 31).stream_reader(data).read(_TABLE_LIMIT)
    except (zlib.error, zstandard.ZstdError) as error:
        raise Malformed from error
    raise Malformed


def _stream_size(stream: Region, method: int, whole_size: int) -> int:
    """Where compressed data ends, so that chance bytes in it are not taken for the next bundle."""
    if method == _ZSTD:
        position = zstandard.frame_header_size(stream.peek(0, 18))
        for _ in range(_MOST_BLOCKS):
            low, high = stream.unpack("<HB", position)
            block = low | high << 16
            last, is_one_byte = block & 1, (block >> 1) & 3 == 1
            position += 3 + (1 if is_one_byte else block >> 3)
            if last:
                return stream.part(0, position).size
        raise Malformed  # As with zeros, where the rest of a download should be.
    expander, position = zlib.decompressobj(), 0
    while not expander.eof:
        piece = stream.peek(position, 1 << 14)
        if not piece:
            raise Malformed
        try:
            whole_size -= len(expander.decompress(piece))
        except zlib.error as error:
            raise Malformed from error
        if whole_size < 0:
            raise Malformed
        position += len(piece)
    return position - len(expander.unused_data)


def _offload_binary(binary: Region) -> tuple[list[str], int]:
    """What `--offload-new-driver` puts in objects: images, each with a table of strings that describes it."""
    version, size, entries, count = binary.unpack("<4xIQQQ", 0)
    if version == 1:  # It has one image, and gives that entry's size in place of a count.
        count = 1
    elif version != 2 or count > _MOST_ENTRIES:
        raise Malformed
    binary = binary.part(0, size)
    entry_offsets = range(entries, entries + _ENTRY.size * count, _ENTRY.size)
    return [arch for entry in entry_offsets for arch in _image_archs(binary, entry, version)], size


def _image_archs(binary: Region, entry: int, version: int) -> Iterator[str]:
    strings, count, image, image_size = binary.unpack(_ENTRY.format, entry)
    if count > _MOST_STRINGS:
        raise Malformed
    layout = "<QQ" if version == 1 else "<QQQ"  # Version 2 adds the size of the value.
    for index in range(count if binary.part(image, image_size).size else 0):
        key, value, *size = binary.unpack(layout, strings + struct.calcsize(layout) * index)
        if binary.text(key) == "arch":
            yield binary.text(value, min([256, *size]))
