"""Frozen dataclasses that cost next to nothing to define.

`dataclass(frozen=True)` compiles six methods for each class, which for ours took as long as all else at the start
of a run. These are real dataclasses that share one set of methods. Checks keep the standard form, for plugins' sake.
"""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda decorator: decorator


T = TypeVar("T")
_UNSET = object()


def _initialiser(kind: Any) -> Callable[..., None]:
    fields = dataclasses.fields(kind)
    factories: dict[str, Any] = {f.name: f.default_factory for f in fields if f.default is dataclasses.MISSING}
    defaults = {field.name: _UNSET if field.name in factories else field.default for field in fields}
    names = tuple(defaults)
    needed = max((names.index(name) + 1 for name in factories), default=0)
    still_open = [set(names[given:]) for given in range(len(names) + 1)]

    def __init__(self: Any, *values: Any, **named: Any) -> None:
        state = vars(self)
        state.update(defaults)
        state.update(zip(names, values, strict=False), **named)
        if len(values) > len(names) or (named and not named.keys() <= still_open[len(values)]):
            raise TypeError(f"{kind.__name__} takes {', '.join(names)}, once each; got {', '.join(named) or 'more'}")
        for name, factory in factories.items() if len(values) < needed else ():
            if state[name] is _UNSET:
                if factory is dataclasses.MISSING:
                    raise TypeError(f'{kind.__name__} needs "{name}"')
                state[name] = factory()

    return __init__


def _values(self: Any) -> tuple[Any, ...]:
    return tuple([getattr(self, name) for name in self.__match_args__])


def _equal(self: Any, other: Any) -> Any:
    return _values(self) == _values(other) if type(self) is type(other) else NotImplemented


def _shown(self: Any) -> str:
    return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self.__match_args__)})"


def _refuse_change(self: Any, name: str, *_: Any) -> None:
    raise dataclasses.FrozenInstanceError(f"cannot change the field {name!r}")


_SHARED = {"__eq__": _equal, "__hash__": lambda self: hash(_values(self)), "__repr__": _shown}
_SHARED |= {"__setattr__": _refuse_change, "__delattr__": _refuse_change}


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(kind: type[T]) -> type[T]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # Else dataclass would work out a signature to stand in for it.
    dataclasses.dataclass(kind, init=False, repr=False, eq=False)
    for name, method in {**_SHARED, "__init__": _initialiser(kind)}.items():
        setattr(kind, name, method)
    return kind


def changed(value: T, **fields: Any) -> T:
    """As dataclasses.replace, for the paths that every case takes: quicker, since it checks nothing."""
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **fields)
    return copy
