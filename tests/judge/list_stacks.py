#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""list_stacks.py [--kernel-offsets] <PPROF: prints a line for each stack of 'fieldprof export --format pprof'.

A line is 'SAMPLES PROCESS FRAME...', outermost first. A frame in a file is PATH@IDENTITY+0xOFFSET.
Any other is [WHERE]NAME, as in [kernel]do_exit, or a mark such as [truncated].
With --kernel-offsets, +0xOFFSET follows such a name.
"""
import collections
import gzip
import sys
from typing import Iterator

# The fields of pprof's profile.proto.
PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING = 2, 3, 4, 5, 6
SAMPLE_LOCATIONS, SAMPLE_VALUES, SAMPLE_LABEL = 1, 2, 3
LABEL_KEY, LABEL_TEXT = 1, 2
MAPPING_FILE, MAPPING_BUILD_ID = 5, 6
LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE = 2, 3, 4
LINE_FUNCTION = 1
FUNCTION_NAME = 2
ID = 1


def varints(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            yield value
            value = shift = 0


class Message:
    def __init__(self, data: bytes) -> None:
        self.numbers: dict[int, int] = collections.defaultdict(int)
        self.parts: dict[int, list[bytes]] = collections.defaultdict(list)
        stream = iter(data)
        numbers = varints(stream)
        for tag in numbers:
            value = next(numbers)
            if tag & 7:
                self.parts[tag >> 3].append(bytes(next(stream) for _ in range(value)))
            else:
                self.numbers[tag >> 3] = value

    def messages(self, field: int) -> list["Message"]:
        return [Message(part) for part in self.parts[field]]

    def by_id(self, field: int) -> dict[int, "Message"]:
        return {message.numbers[ID]: message for message in self.messages(field)}

    def packed(self, field: int) -> list[int]:
        return list(varints(iter(b"".join(self.parts[field]))))


def main() -> None:
    profile = Message(gzip.decompress(sys.stdin.buffer.read()))
    strings = [text.decode().replace(" ", "_") for text in profile.parts[PROFILE_STRING]]
    mappings, functions = profile.by_id(PROFILE_MAPPING), profile.by_id(PROFILE_FUNCTION)

    def describe(location: Message) -> str:
        mapping = mappings[location.numbers[LOCATION_MAPPING]]
        path = strings[mapping.numbers[MAPPING_FILE]]
        function = functions[location.messages(LOCATION_LINE)[-1].numbers[LINE_FUNCTION]]
        name = strings[function.numbers[FUNCTION_NAME]]
        if name.startswith("[") and name.endswith("]"):
            return name
        if not path.startswith("/"):
            return path + name + (f"+{location.numbers[LOCATION_ADDRESS]:#x}" if "--kernel-offsets" in sys.argv else "")
        return f"{path}@{strings[mapping.numbers[MAPPING_BUILD_ID]]}+{location.numbers[LOCATION_ADDRESS]:#x}"

    frames = {number: describe(location) for number, location in profile.by_id(PROFILE_LOCATION).items()}
    stacks: collections.Counter[str] = collections.Counter()
    for sample in profile.messages(PROFILE_SAMPLE):
        labels = {strings[label.numbers[LABEL_KEY]]: strings[label.numbers[LABEL_TEXT]]
                  for label in sample.messages(SAMPLE_LABEL)}
        stack = [frames[number] for number in reversed(sample.packed(SAMPLE_LOCATIONS))]
        _, samples = sample.packed(SAMPLE_VALUES)[:2]
        stacks[" ".join([labels.get("process") or "?", *stack])] += samples
    for line, samples in stacks.most_common():
        print(samples, line)


if __name__ == "__main__":
    main()
