"""ROS parameters made from a dataclass of `setting`s."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from fastobj_predictor.errors import InputError
from fastobj_predictor.io.settings_file import parse_value

Declared = TypeVar("Declared")


def declare(node: Node, declared: type[Declared]) -> Declared:
    """Declare a parameter for each field, and return the values that the node was started with."""
    fields = _fields(declared)
    try:
        # An empty list has no type in ROS, so "" stands for it.
        given = [
            node.declare_parameter(name, "" if f.default == () else f.default, _described(f))
            for name, f in fields.items()
        ]
    except InvalidParameterValueException as error:
        raise InputError(" ".join(map(str, error.args))) from None
    return declared(**_values(fields, given))


def on_change(node: Node, current: Callable[[], Any], apply: Callable[[Any], None]) -> None:
    """Hand `apply` the `current` dataclass with a user's changes in it. An InputError refuses them."""
    fields = _fields(current())

    def changed(parameters: list[Parameter]) -> SetParametersResult:
        try:
            if values := _values(fields, parameters):
                apply(dataclasses.replace(current(), **values))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(changed)


def _fields(declared: Any) -> dict[str, "dataclasses.Field[Any]"]:
    return {field.name: field for field in dataclasses.fields(declared)}


def _described(field: "dataclasses.Field[Any]") -> ParameterDescriptor:
    rules = field.metadata
    # Typed dynamically, so that `horizon: 1` and `plane: [0, 0, 1, 2]` are as good as their spellings with a point.
    descriptor = ParameterDescriptor(
        description=rules["description"], dynamic_typing=True, read_only=rules.get("fixed", False)
    )
    if "choices" in rules:
        descriptor.additional_constraints = "One of " + ", ".join(map(repr, rules["choices"]))
    if "limits" in rules:
        low, high = rules["limits"]
        if isinstance(field.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor


def _values(fields: dict[str, "dataclasses.Field[Any]"], parameters: Iterable[Parameter]) -> dict[str, Any]:
    return {given.name: parse_value(fields[given.name], _text(given)) for given in parameters if given.name in fields}


def _text(parameter: Parameter) -> str:
    value = parameter.value
    if value is None:
        raise InputError(f"{parameter.name} needs a value")
    return str(value) if isinstance(value, str | int | float) else ",".join(map(str, value))
