"""The API's messages, made from the descriptors that the build compiled."""

from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

SERVICE = "scoii.v1.ScoiiService"
Field = descriptor_pb2.FieldDescriptorProto


def _pack_columns(message: Any) -> None:
    """Declares the columns of numbers as bytes, which are the same on the wire.

    numpy then reads and writes them whole, with no Python object for each number.
    """
    for field in message.field:
        if field.label == Field.LABEL_REPEATED and field.type != Field.TYPE_STRING:
            field.type = Field.TYPE_BYTES


@cache
def _pool() -> Any:
    """A pool of our own, so that it cannot clash with code generated from the same protos."""
    pool = descriptor_pool.DescriptorPool()
    compiled = (files("scoii") / "api.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(compiled).file:
        for message in file.message_type:
            if message.name == "FixColumns":
                _pack_columns(message)
        pool.Add(file)
    return pool


@cache
def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(_pool().FindMessageTypeByName(f"scoii.v1.{name}"))


def request(method: str, /, **fields: Any) -> Any:
    """A dict stands for a message, and None for a field that is absent."""
    return message_class(f"{method}Request")(**fields)


@cache
def words(enum: str) -> dict[int, str | None]:
    """An enum's values as the command writes them: ENDING_LOST is "lost". 0 is None."""
    unspecified, *values = _pool().FindEnumTypeByName(f"scoii.v1.{enum}").values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {0: None} | {v.number: v.name.removeprefix(prefix).lower() for v in values}
