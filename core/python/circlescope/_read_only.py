"""Descriptions that refuse assignment, which would look like an edit and be none."""

from typing import Any, NoReturn, TypeVar

Item = TypeVar("Item")


def refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError(
        "this only describes the model. To change the model, use model.set_options, "
        "model.set_quantization, model.rename or `with model.edit() as e:`; for a copy, .copy()"
    )


class ReadOnlyList(list[Item]):
    __setitem__ = __delitem__ = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class ReadOnlyDict(dict[str, Item]):
    __setitem__ = __delitem__ = __ior__ = update = setdefault = refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
