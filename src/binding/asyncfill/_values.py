"""Turns a value into the bytes of one element. NumPy converts it; what would not fit is refused."""

from __future__ import annotations

import cmath
import marshal
import math
import reprlib
import struct
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, Callable

import numpy as np

_NUMBERS = frozenset((bool, int, float, complex))
_REMEMBERED = 256  # element types, and values of each
# From these types, NaN apart, to these, `struct` gives NumPy's bytes or an error, and much sooner.
_REALS = frozenset((bool, int, float, np.float64))
_CODES = {np.dtype(code): code for code in "bhiqBHIQefd"}
_COMPLEX_CODES = {np.dtype(np.complex64): "=2f", np.dtype(np.complex128): "=2d"}


class Element:
    """An element type, with the values that it was lately given."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        if dtype.hasobject:
            raise TypeError(f"elements of type {dtype} hold Python objects, which a GPU cannot")
        self.dtype = dtype
        self.size = dtype.itemsize
        # A gap may be padding, but in a view of some fields it is the other fields' data.
        edges = np.flatnonzero(np.diff(_covered(dtype), prepend=False, append=False))
        edges[1::2] -= edges[::2]
        self.runs = edges.astype(np.uintp).tobytes()
        self._sources = _of_objects(dtype)
        self._known: dict[object, bytes] = {}
        self._pack = _packer(dtype)
        self._packed_types = _REALS | {complex, np.complex128} if dtype.kind == "c" else _REALS

    def encode(self, value: Any) -> bytes:
        if self._pack:
            try:
                if type(value) in self._packed_types:
                    if value == value:
                        return self._pack(value)
                elif (
                    type(value) is tuple
                    and self.dtype.names
                    and _REALS.issuperset(map(type, value))
                    and not any(map(math.isnan, value))
                ):
                    return self._pack(*value)
            except (struct.error, OverflowError):
                pass  # NumPy truncates or broadcasts it, or says what is wrong
        key = _key_of(value)
        encoded = self._known.get(key)
        if encoded is None:
            encoded = self._convert(value)
            if key is not None:
                if len(self._known) >= _REMEMBERED:
                    self._known.clear()
                self._known[key] = encoded
        return encoded

    def _convert(self, value: Any) -> bytes:
        try:
            _refuse_gpu_array(value)
            stored, sources = np.zeros((), self.dtype), np.empty((), self._sources)
            with np.errstate(all="ignore"):
                stored[...] = value
            sources[...] = value
            if self.dtype.kind in "mM" and np.asarray(value).dtype.kind not in "iub":
                _check_time(self.dtype, value)
            for leaf, source, result in _leaves(self.dtype, sources.item(), stored.item()):
                _check_fit(leaf, source, result)
        except (OverflowError, TypeError, ValueError) as error:
            kind = next(k for k in (OverflowError, TypeError, ValueError) if isinstance(error, k))
            raise kind(f"cannot fill {self.dtype} with {reprlib.repr(value)}: {error}") from None
        return stored.tobytes()


@lru_cache(_REMEMBERED)
def element_of(dtype: np.dtype[Any]) -> Element:
    return Element(dtype)


@lru_cache(_REMEMBERED)
def element_named(name: str) -> Element:
    """By the names that NumPy, ml_dtypes and PyTorch share."""
    kind = getattr(np, "bool_" if name == "bool" else name, None)
    if kind is None:
        import ml_dtypes

        kind = getattr(ml_dtypes, name, None)
    # PyTorch packs the types of under a byte, and ml_dtypes does not.
    if kind is None or name.endswith(("int1", "int2", "int4")):
        raise TypeError(
            f"elements of type {name} are not supported; fill a view of them as integers"
        )
    return element_of(np.dtype(kind))


def _packer(dtype: np.dtype[Any]) -> Callable[..., bytes] | None:
    """For a number, or a structure of real ones in order."""
    if dtype in _COMPLEX_CODES:
        pack = struct.Struct(_COMPLEX_CODES[dtype]).pack
        return lambda value: pack(value.real, value.imag)
    layout, end = "=", 0
    for field, offset in _fields(dtype) if dtype.names else [(dtype, 0)]:
        if field not in _CODES or offset < end:
            return None
        layout, end = f"{layout}{offset - end}x{_CODES[field]}", offset + field.itemsize
    return struct.Struct(f"{layout}{dtype.itemsize - end}x").pack


def _key_of(value: Any) -> object:
    """Equal only for values that convert alike, unlike 0.0 and -0.0. None if there is none."""
    if type(value) in _NUMBERS or (type(value) is tuple and _is_plain(value)):
        return marshal.dumps(value, 2)
    if isinstance(value, np.generic) and not value.dtype.hasobject:
        return value.dtype, bytes(value.data) if isinstance(value, np.inexact) else value.tobytes()
    return None


def _is_plain(items: Any) -> bool:
    return _NUMBERS.issuperset(map(type, items)) or all(
        type(item) in (*_NUMBERS, str, bytes) or (type(item) in (tuple, list) and _is_plain(item))
        for item in items
    )


def _refuse_gpu_array(value: Any) -> None:
    if isinstance(value, (tuple, list)):
        for item in value:
            _refuse_gpu_array(item)
    elif getattr(value, "is_cuda", False) or hasattr(value, "__cuda_array_interface__"):
        raise TypeError("the value is on the GPU, and reading it would wait; pass a host value")


def _fields(dtype: np.dtype[Any]) -> Iterator[tuple[np.dtype[Any], int]]:
    fields: Any = dtype.fields
    return (fields[name][:2] for name in dtype.names or ())


def _covered(dtype: np.dtype[Any]) -> Any:
    """For each byte of an element, whether it is in a field."""
    if dtype.subdtype:
        return np.tile(_covered(dtype.base), int(np.prod(dtype.shape)))
    covered = np.full(dtype.itemsize, dtype.names is None)
    for field, offset in _fields(dtype):
        covered[offset : offset + field.itemsize] |= _covered(field)
    return covered


def _of_objects(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same structure, whose leaves keep what is assigned to them unconverted."""
    if dtype.subdtype:
        return np.dtype((_of_objects(dtype.base), dtype.shape))
    if dtype.names is None:
        return np.dtype(object)
    return np.dtype([("", _of_objects(field)) for field, _ in _fields(dtype)])


def _leaves(dtype: np.dtype[Any], source: Any, result: Any) -> Iterator[tuple[Any, Any, Any]]:
    if dtype.subdtype:
        for pair in zip(source.ravel().tolist(), result.ravel().tolist()):
            yield from _leaves(dtype.base, *pair)
    elif dtype.names is None:
        yield dtype, source, result
    else:
        for (field, _), *parts in zip(_fields(dtype), source, result):
            yield from _leaves(field, *parts)


def _check_fit(dtype: np.dtype[Any], source: Any, result: Any) -> None:
    """Rounding is a conversion. Wrapping round, overflowing and dropping a part are not."""
    if isinstance(source, (np.generic, np.ndarray)):
        source = source.item()
    if dtype.kind in "SU" or dtype.type is np.void:
        text = source if isinstance(source, (str, bytes)) else str(source)
        if dtype.kind == "V" and not isinstance(source, bytes):
            raise TypeError(f"{dtype} is raw memory, and takes bytes")
        if len(text) > (dtype.itemsize // 4 if dtype.kind == "U" else dtype.itemsize):
            raise ValueError(f"{reprlib.repr(text)} is too long for {dtype}")
    elif dtype.kind in "fc" and isinstance(source, (str, bytes, Decimal, Fraction)):
        text = source.decode() if isinstance(source, bytes) else str(source)
        if not np.isfinite(result) and not ("inf" in text.lower() or "nan" in text.lower()):
            raise OverflowError(f"{reprlib.repr(source)} is outside the range of {dtype}")
    elif dtype.kind not in "bmM" and isinstance(source, (int, float, complex, np.number)):
        if source.imag and not isinstance(result, (complex, np.complexfloating)):
            raise TypeError(f"{dtype} has no imaginary part")
        if isinstance(result, int):
            fits = cmath.isfinite(source) and int(source.real) == result
        else:
            fits = _keeps_class(source.real, result.real) and _keeps_class(source.imag, result.imag)
        if not fits or _saturates(dtype, source):
            raise OverflowError(f"{source} is outside the range of {dtype}")


def _check_time(dtype: np.dtype[Any], value: Any) -> None:
    """NumPy wraps round when it converts to a finer unit."""
    given = np.asarray(value, dtype.char)
    if np.result_type(given, dtype) != dtype or np.isnat(given):
        return
    back = given.astype(dtype).astype(given.dtype)
    # The week that holds the first day of a month or a year may begin in the one before.
    if np.isnat(back) or int(given.astype(np.int64)) - int(back.astype(np.int64)) not in (0, 1):
        raise OverflowError(f"{value} is outside the range of {dtype}")


def _saturates(dtype: np.dtype[Any], source: Any) -> bool:
    """The floats of 4 and 6 bits have neither infinity nor NaN, and stop at their largest value."""
    if not dtype.name.startswith(("float4_", "float6_")):
        return False
    import ml_dtypes

    limits: Any = ml_dtypes.finfo(dtype)
    half_step = float(limits.eps) * 2.0 ** (limits.maxexp - 2)
    return not abs(source) < float(limits.max) + half_step


def _keeps_class(source: Any, result: Any) -> bool:
    """Finite, infinite or NaN. Some 8-bit floats have no infinity, and overflow to NaN."""
    return bool(
        source != source or (result == result and (abs(result) != cmath.inf or result == source))
    )
