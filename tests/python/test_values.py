"""Values become NumPy's bytes, or are refused."""

from __future__ import annotations

import contextlib
import ctypes
import math
import random
import struct
from decimal import Decimal
from typing import Any

import asyncfill
import ml_dtypes
import numpy as np
import pytest
from cases import PADDED, TRIPLE
from driver import Arena, DLPackArray

NESTED = np.dtype([("head", PADDED), ("v", "f2", (2,))])


def typed(arena: Arena, dtype: Any) -> Any:
    array: Any = arena.array(dtype, (2,))
    array.dtype = np.dtype(dtype)
    return array


@pytest.mark.parametrize(
    ("dtype", "value", "error", "cause"),
    [
        ("u1", 256, OverflowError, "uint8 with 256"),
        ("u1", -1, OverflowError, "uint8 with -1"),
        ("u1", np.int64(300), OverflowError, "300"),
        ("u4", np.array(-1), OverflowError, "-1"),
        ("i8", 2**63, OverflowError, "int64"),
        ("i4", 1e20, OverflowError, "int32"),
        ("i4", float("nan"), ValueError, "NaN"),
        ("i4", np.array(np.inf), OverflowError, "inf"),
        ("f2", 65520, OverflowError, "outside the range of float16"),
        ("f4", 1e300, OverflowError, "outside the range of float32"),
        ("f8", 10**400, OverflowError, "too large"),
        ("c8", 1e300j, OverflowError, "outside the range of complex64"),
        ("f4", "1e300", OverflowError, "outside the range of float32"),
        ("f8", Decimal("1e400"), OverflowError, "outside the range of float64"),
        ("M8[ns]", np.datetime64("3000-01-01"), OverflowError, "datetime64"),
        ("m8[ns]", np.timedelta64(10**6, "D"), OverflowError, "timedelta64"),
        (ml_dtypes.float4_e2m1fn, 7, OverflowError, "outside the range"),
        ("f4", 1j, TypeError, "complex"),
        ("f4", "one", ValueError, "'one'"),
        ("f4", [1, 2], ValueError, r"\[1, 2\]"),
        ("f4", np.ones(2), ValueError, "broadcast|sequence"),
        ("i4", None, TypeError, "None"),
        ("S2", b"abc", ValueError, "too long"),
        ("V2", np.float32(1), TypeError, "takes bytes"),
        (TRIPLE, (1, 2), ValueError, "length 2"),
        (NESTED, ((np.int64(256), 0, 0), 0), OverflowError, "256"),
        (NESTED, ((0, 0, 0), [1, 1e9]), OverflowError, "outside the range of float16"),
        (ml_dtypes.bfloat16, 1e39, OverflowError, "outside the range of bfloat16"),
        (ml_dtypes.float8_e4m3fn, 1000, OverflowError, "outside the range"),
        (ml_dtypes.float8_e4m3fn, float("inf"), OverflowError, "outside the range"),
    ],
    ids=lambda item: str(item)[:24],
)
def test_refused(dtype: Any, value: Any, error: type[Exception], cause: str) -> None:
    arena = Arena(64)
    with pytest.raises(error, match=cause):
        asyncfill.fill(typed(arena, dtype), value)
    arena.check()


@pytest.mark.filterwarnings("ignore:Casting complex")
def test_an_imaginary_part_is_not_dropped() -> None:
    with pytest.raises(TypeError, match="imaginary|complex"):
        asyncfill.fill(typed(Arena(8), "f4"), np.complex64(1j))


@pytest.mark.parametrize("date", ["2024-03", "2023", "1969-05", "2024-02"])
def test_a_month_or_a_year_becomes_its_first_week(date: str) -> None:
    arena = Arena(16)
    array = arena.array("M8[W]", (2,))
    asyncfill.fill(array, np.datetime64(date))
    array.twin[...] = np.datetime64(date)
    arena.check()


def test_a_value_on_the_gpu_is_refused() -> None:
    arena = Arena(8)
    with pytest.raises(TypeError, match="value is on the GPU"):
        asyncfill.fill(arena.array("f4", (2,)), arena.array("f4", ()))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i8", "u8", "c8", "c16"])
def test_random_numbers(dtype: str) -> None:
    chance, arena, filled = random.Random(dtype), Arena(32), 0
    array = typed(arena, dtype)
    for _ in range(400):
        whole = chance.getrandbits(chance.randrange(1, 70)) * chance.choice((1, -1))
        value: Any = chance.choice((whole, whole * 2.0 ** chance.randrange(-90, 0)))
        if dtype.startswith("c") and chance.getrandbits(1):
            parts = value, chance.choice((-0.0, math.inf, 1e-42, chance.random()))
            value = chance.choice((complex, np.complex128))(*chance.sample(parts, 2))
        with contextlib.suppress(OverflowError):
            asyncfill.fill(array, value)
            array.twin[...] = value
            filled += 1
        arena.check()
    assert filled > 100


def test_equal_values_keep_their_own_bits() -> None:
    nans = [struct.unpack("d", struct.pack("Q", 0x7FF8 << 48 | n << 44))[0] for n in (1, 2)]
    scalars = [
        0.0,
        -0.0,
        *nans,
        np.float32(1),
        np.int32(0x3F800000),
        np.float32(-0.0),
        np.float32(0),
    ]
    arena = Arena(64)
    for dtype in ("f8", "c16", TRIPLE):
        array = typed(arena, dtype)
        for scalar in scalars * 2:
            value = (scalar, 1, 2) if dtype is TRIPLE else scalar
            asyncfill.fill(array, value)
            array.twin[...] = value
            arena.check()


def test_a_value_that_changes_in_place() -> None:
    arena, dtype = Arena(16), np.dtype([("v", "i4", (2,))])
    array = typed(arena, dtype)
    for part in ([1, 2], np.array([1, 2])):
        value: Any = (part,)
        for value[0][0] in (3, 4):
            asyncfill.fill(array, value)
            array.twin[...] = value
            arena.check()


@pytest.mark.parametrize(
    ("code", "name"),
    [(4, "bfloat16"), (10, "float8_e4m3fn"), (11, "float8_e4m3fnuz"), (12, "float8_e5m2")],
)
def test_dlpack_types_that_numpy_lacks(code: int, name: str) -> None:
    class Retyped(DLPackArray):
        def __dlpack__(self, *, stream: int, **options: Any) -> object:
            capsule = self.exported.__dlpack__()
            pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(tensor + 20).value = code
            return capsule

    arena = Arena(16)
    twin = np.ndarray(5, getattr(ml_dtypes, name), arena.expected)
    asyncfill.fill(Retyped(arena, twin.view(f"u{twin.itemsize}")), -0.3)
    twin[...] = -0.3
    arena.check()
