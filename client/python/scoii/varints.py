"""Protobuf's packed numbers, a whole column at a time.

A number takes seven bits from each of its bytes, lowest first. All but its last have the top bit.
"""

import numpy as np
import pyarrow as pa

MORE = 0x80


def new_column(length: int, dtype: type[np.number]) -> np.ndarray:
    """In Arrow's memory, which takes far fewer page faults than numpy's at the size of a page."""
    return np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), dtype)


def decode(packed: bytes, dtype: type[np.integer]) -> np.ndarray:
    data = np.frombuffer(packed, np.uint8)
    if not len(data) or data.max() < MORE:
        numbers = new_column(len(data), dtype)
        numbers[:] = data
        return numbers
    places = np.flatnonzero(data < MORE)
    numbers = new_column(len(places), dtype)
    numbers[:] = data.take(places)
    _add_earlier_bytes(numbers, data, places)
    return numbers


def _add_earlier_bytes(numbers: np.ndarray, data: np.ndarray, places: np.ndarray) -> None:
    """Works back from each number's last byte. Before the first of all comes the last of all."""
    going = np.ones(len(numbers), bool)
    while True:
        places -= 1
        earlier = data.take(places, mode="wrap")
        going &= earlier >= MORE
        if not (count := np.count_nonzero(going)):
            return
        if count < len(numbers) // 4:  # it now pays to go on with these alone
            few = np.flatnonzero(going)
            longer = numbers.take(few)
            _add_earlier_bytes(longer, data, places.take(few) + 1)
            numbers[few] = longer
            return
        numbers <<= going * np.uint8(7)
        numbers |= going * (earlier & 0x7F)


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
    signs = -(folded.astype(np.int8) & 1)
    folded >>= 1
    deltas = folded.view(np.int64)
    deltas ^= signs
    return np.cumsum(deltas, out=deltas)


def encode_deltas(numbers: np.ndarray) -> bytes:
    deltas = np.diff(numbers, prepend=0)
    return encode((deltas << 1 ^ deltas >> 63).view(np.uint64))
