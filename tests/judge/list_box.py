#!/usr/bin/python3
"""list_box.py <IMAGE: prints a black box, by shared/fieldprof_blackbox.h alone and with none of the agent's code.

    run NUMBER END BLOCKS_USED BLOCKS MESSAGE
    object NUMBER FLAGS BUILD_ID NAME
    sample NUMBER CPU SECONDS COUNT BYTES KIND COMM KERNEL_END USER_END FRAME;FRAME;...

The outermost frame comes first. One in a file is NAME+OFFSET, and one in the kernel is its function.
"""
import struct
import sys
import zlib
from collections.abc import Iterator

Frame = tuple[int, int]  # its place and value
SAME_PLACE, ADDRESS, GENERATED, AFTER_ANCHOR, BEFORE_ANCHOR, OBJECT = range(6)
LINK, INTERRUPTED, LINK_OR_SLOT = 1, 2, 3
CONTEXTS = ['user', 'kernel', 'softirq', 'hardirq', 'idle']
ENDS = dict(enumerate('whole no-table no-rule no-file generated bad-stack too-deep no-frame'.split())) | {15: '-'}


def passes(part: bytes, seed: int) -> bool:
    return zlib.crc32(part[4:], seed) == int.from_bytes(part[:4], 'little')


def text(field: bytes) -> str:
    return field.rstrip(b'\0').decode(errors='replace')


class Cursor:
    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def take(self, count: int) -> bytes:
        self.at += count
        return self.data[self.at - count:self.at]

    def byte(self) -> int:
        return self.take(1)[0]

    def varint(self) -> int:
        low = self.byte()
        return low if low < 0x80 else low & 0x7f | self.varint() << 7


def records(block: bytes) -> Iterator[bytes]:
    cursor, seed = Cursor(block, 56), int.from_bytes(block[:4], 'little')
    while block[cursor.at]:
        start = cursor.at
        cursor.take(cursor.varint())
        seed = zlib.crc32(block[start:cursor.at], seed)
        if seed != int.from_bytes(cursor.take(4), 'little'):
            return
        yield block[start:cursor.at]


def read_frames(cursor: Cursor, history: list[Frame], count: int) -> list[Frame]:
    start, place = len(history), SAME_PLACE
    while len(history) < start + count:
        step, value = cursor.varint(), cursor.varint()
        if step & 1:
            assert 0 < value <= 1024
            for _ in range(step >> 1):
                history.append(history[-value])
        else:
            place = step >> 1 or place
            history.append((place, value))
    assert len(history) == start + count
    return history[start:]


class Run:
    def __init__(self, image: bytes, header: bytes) -> None:
        self.image, self.header = image, header
        self.salt, self.number = struct.unpack_from('<II', header, 12)
        self.objects = {struct.unpack_from('<II', part, 4): part for part in self.parts(24, 256, 256)}
        self.symbols = [(*struct.unpack_from('<IiI', part, 4), text(part[16:])) for part in self.parts(32, 64, 64)]
        self.names: dict[Frame, str] = {}

    def parts(self, field: int, size: int, checked: int) -> list[bytes]:
        offset, count = struct.unpack_from('<II', self.header, field)
        parts = (self.image[at:at + size] for at in range(offset, offset + count * size, size))
        return [part for part in parts if passes(part[:checked], self.salt)]

    def function(self, module: int, offset: int) -> str:
        if (module, offset) not in self.names:
            self.names[module, offset] = next((name for owner, start, size, name in self.symbols
                                               if owner == module and 0 <= offset - start < size), '?')
        return self.names[module, offset]

    def kernel_names(self, frames: list[Frame]) -> Iterator[str]:
        is_return = False
        for place, value in frames:
            if place == ADDRESS:
                is_return = value != INTERRUPTED
                continue
            offset = (-value if place == BEFORE_ANCHOR else value) & ~is_return
            yield self.function(max(place - OBJECT, 0), offset - is_return)
            is_return = True

    def user_name(self, feed: int, place: int, value: int) -> str:
        part = self.objects.get((feed, place - OBJECT))
        name = text(part[68:]) if part else '[anon]' if place < OBJECT else '[vdso]' if place < OBJECT + 3 else '?'
        return f'{name}+{value:x}'

    def print_block(self, block: bytes) -> None:
        feed, cpu, time_us = struct.unpack_from('<IIQ', block, 8)
        history: list[Frame] = []
        tasks, slot = {}, 0
        for record in records(block):
            cursor = Cursor(record, 0)
            cursor.varint()
            flags = cursor.byte()
            time_us += cursor.varint()
            if flags & 8:
                cursor.varint()
            count = cursor.varint() if flags & 16 else 1
            slot = cursor.byte() if flags & 32 else slot
            if slot & 128:
                slot &= 127
                cursor.varint(), cursor.varint()
                tasks[slot] = text(cursor.take(cursor.byte())).replace(' ', '_')
                cursor.take(cursor.byte())
            ends, in_kernel, in_user = cursor.byte(), cursor.varint(), cursor.varint()
            frames = read_frames(cursor, history, in_kernel + in_user)
            assert cursor.at == len(record) - 4
            names = [*self.kernel_names(frames[:in_kernel]), *(self.user_name(feed, *f) for f in frames[in_kernel:])]
            print('sample', self.number, cpu, f'{time_us / 1e6:.6f}', count, len(record),
                  'panic' if flags & 64 else CONTEXTS[flags & 7], tasks[slot], ENDS[ends & 15], ENDS[ends >> 4],
                  ';'.join(reversed(names)))

    def print(self) -> None:
        blocks = self.parts(40, struct.unpack_from('<I', self.header, 20)[0], 56)
        print('run', self.number, ['unknown', 'panic', 'forced'][self.header[77]], len(blocks),
              struct.unpack_from('<I', self.header, 44)[0], text(self.header[168:384]))
        for part in self.objects.values():
            print('object', self.number, part[12], part[36:36 + part[13]].hex() or '-', text(part[68:]))
        for block in sorted(blocks, key=lambda block: block[4:8][::-1]):
            self.print_block(block)


def main() -> None:
    image = sys.stdin.buffer.read()
    for pair in range(0, 16384, 4096):
        headers = [image[at:at + 2048] for at in (pair, pair + 2048)]
        for header in [header for header in headers if header[4:8] == b'fpbx' and passes(header, 0)][:1]:
            Run(image, header).print()


if __name__ == '__main__':
    main()
