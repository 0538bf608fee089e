"""Protobuf's packed numbers, a whole column at a time.

A number takes seven bits from each of its bytes, lowest first. All but its last have the top bit.
"""

import numpy as np

MORE = 0x80


def decode(packed: bytes, dtype: type[np.integer]) -> np.ndarray:
    data = np.frombuffer(packed, np.uint8)
    continues = data >= MORE
    if not continues.any():
        return data.astype(dtype)
    lasts = np.flatnonzero(~continues)
    numbers = data.take(lasts).astype(dtype)
    # Works backwards through the numbers that have more bytes. Before the first byte of all
    # comes, by wrapping round, the last, which ends a number.
    lasts -= 1
    longer = np.flatnonzero(continues.take(lasts))
    places = lasts.take(longer)
    while len(longer):
        numbers[longer] = numbers.take(longer) << 7 | data.take(places) & 0x7F
        places -= 1
        go_on = np.flatnonzero(continues.take(places))
        longer, places = longer.take(go_on), places.take(go_on)
    return numbers


def encode(numbers: np.ndarray) -> bytes:
    """None of the numbers may be negative."""
    longer = np.flatnonzero(numbers >= MORE)
    if not len(longer):
        return numbers.astype(np.uint8).tobytes()
    sizes = np.ones(len(numbers), np.intp)
    rounds, rest = [], numbers.take(longer)
    while len(longer):
        rest = rest >> 7
        sizes[longer] += 1
        rounds.append((longer, rest))
        go_on = np.flatnonzero(rest >= MORE)
        longer, rest = longer.take(go_on), rest.take(go_on)
    ends = np.cumsum(sizes)
    starts = ends - sizes
    data = np.empty(ends[-1], np.uint8)
    data[starts] = numbers.astype(np.uint8) | MORE
    for place, (longer, rest) in enumerate(rounds, 1):
        data[starts.take(longer) + place] = rest.astype(np.uint8) | MORE
    data[ends - 1] &= 0x7F
    return data.tobytes()


def decode_deltas(packed: bytes) -> np.ndarray:
    """Adds up signed differences, whose sign is their lowest bit."""
    folded = decode(packed, np.uint64)
    deltas = (folded >> 1).view(np.int64) ^ -(folded & 1).view(np.int64)
    return np.cumsum(deltas, out=deltas)


def encode_deltas(numbers: np.ndarray) -> bytes:
    deltas = np.diff(numbers, prepend=0)
    return encode((deltas << 1 ^ deltas >> 63).view(np.uint64))
