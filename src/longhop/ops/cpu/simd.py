"""A Numba type for `LANES` consecutive float32 channels, held in registers.

Numba's own vectoriser keeps sums in memory and finishes each row with scalar code, which at
widths such as 95 costs as much as the rest of the row. A `Vector` takes + − × / with vectors and
numbers. Nothing here checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

FEATURES = binding.get_host_cpu_features()
_HAS_MASKS = bool(FEATURES.get("avx512f"))
LANES = 32 if _HAS_MASKS else 16  # two registers on x86, so that latencies overlap

Vector = Any  # for annotations

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_LANE_NUMBERS = _INTEGERS(list(range(LANES)))


class _VectorType(types.Type):
    pass


VECTOR = _VectorType("Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, _I32(0)), empty, _INTEGERS(0)
    )


def _on_vectors(emit: Callable[..., Any]) -> Callable[..., Any]:
    """The lowering that calls `emit(builder, *vectors)`, with each number repeated into one."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            v if t == VECTOR else _repeat(builder, context.cast(builder, v, t, types.float32))
            for t, v in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *vectors)

    return lower


def _define_operator(name: str, instruction: str) -> None:
    # "contract" allows fused multiply-adds. No other liberty is taken, so NaN survives.
    lower = _on_vectors(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])
    )
    for function in getattr(operator, name), getattr(operator, f"i{name}"):
        type_callable(function)(lambda _: lambda a, b: VECTOR if VECTOR in (a, b) else None)
        for pair in (VECTOR, VECTOR), (VECTOR, types.Number), (types.Number, VECTOR):
            lower_builtin(function, *pair)(lower)


for _names in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define_operator(*_names)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return VECTOR(number), _on_vectors(lambda builder, vector: vector)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, lane by lane."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return VECTOR(a, b, then, otherwise), _on_vectors(emit)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, where it matters that this is the product to be fused."""
    name = f"llvm.fmuladd.v{LANES}f32"
    return VECTOR(a, b, c), _on_vectors(lambda builder, *x: _call(builder, name, _FLOATS, *x))


@intrinsic
def magnitude(_: Any, x: Any) -> Any:
    return VECTOR(x), _on_vectors(lambda b, x: _call(b, f"llvm.fabs.v{LANES}f32", _FLOATS, x))


@intrinsic
def square_root(_: Any, x: Any) -> Any:
    return VECTOR(x), _on_vectors(lambda b, x: _call(b, f"llvm.sqrt.v{LANES}f32", _FLOATS, x))


@intrinsic
def sum_lanes(_: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        for step in (LANES >> k for k in range(1, LANES.bit_length())):
            partners = _INTEGERS([lane ^ step for lane in range(LANES)])
            x = builder.fadd(x, builder.shuffle_vector(x, x, partners))
        return builder.extract_element(x, _I32(0))

    return types.float32(x), _on_vectors(emit)


@intrinsic
def low_bits_as_exponent(_: Any, x: Any) -> Any:
    """The float whose exponent field is the low bits of x's mantissa."""

    def emit(builder: Any, x: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(x, _INTEGERS), _INTEGERS(23)), _FLOATS)

    return VECTOR(x), _on_vectors(emit)


@intrinsic
def noise(_: Any, counter: Any, key: Any, second_key: Any) -> Any:
    """Uniform on ±2³¹: a keyed multiply-xorshift hash of counter, counter + 1, and so on."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter, key, second_key = (_repeat(builder, builder.trunc(v, _I32)) for v in values)
        x = builder.add(builder.add(counter, key), _LANE_NUMBERS)
        x = builder.mul(builder.xor(x, builder.lshr(x, _INTEGERS(16))), _INTEGERS(0x21F0AAAD))
        x = builder.xor(builder.xor(x, builder.lshr(x, _INTEGERS(15))), second_key)
        return builder.sitofp(builder.mul(x, _INTEGERS(0x735A2D97)), _FLOATS)

    return VECTOR(types.int64, types.int64, types.int64), lower


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """A pointer to matrix[row, column], whether a vector fits there, and the columns left."""
    matrix_type = signature.args[0]
    assert (matrix_type.ndim, matrix_type.layout, matrix_type.dtype) == (2, "C", types.float32)
    matrix, (row, column) = (
        context.make_array(matrix_type)(context, builder, values[0]),
        values[1:3],
    )
    width = builder.extract_value(matrix.shape, 1)
    pointer = builder.gep(matrix.data, [builder.add(builder.mul(row, width), column)])
    left = builder.sub(width, column)
    fits = builder.icmp_signed(">=", left, _I64(LANES))
    return builder.bitcast(pointer, _FLOATS.as_pointer()), fits, left


def _lanes_below(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _LANE_NUMBERS, _repeat(builder, builder.trunc(count, _I32)))


def _store_first(builder: Any, vector: Any, pointer: Any, count: Any) -> None:
    """Before AVX-512 a masked store is slow, so there it is one plain store per bit of `count`."""
    if _HAS_MASKS:
        name, lanes = f"llvm.masked.store.v{LANES}f32.p0", _lanes_below(builder, count)
        _call(builder, name, ir.VoidType(), vector, pointer, _I32(4), lanes)
        return
    spilled = cgutils.alloca_once_value(builder, vector)
    for size in (LANES >> k for k in range(1, LANES.bit_length())):
        with builder.if_then(cgutils.is_true(builder, builder.and_(count, _I64(size)))):
            done, piece = builder.and_(count, _I64(-2 * size)), ir.VectorType(ir.FloatType(), size)
            source, target = (
                builder.bitcast(
                    builder.gep(builder.bitcast(p, ir.FloatType().as_pointer()), [done]),
                    piece.as_pointer(),
                )
                for p in (spilled, pointer)
            )
            builder.store(builder.load(source, align=4), target, align=4)


@intrinsic
def stretch(_: Any, matrix: Any, start: Any, size: Any) -> Any:
    """`size` elements from the flat index `start` as a row. Slicing would count references."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, view = (context.make_array(matrix)(context, builder, v) for v in (values[0], None))
        data, size = builder.gep(source.data, [values[1]]), values[2]
        shape, strides = [_I64(1), size], [builder.mul(size, _I64(4)), _I64(4)]
        context.populate_array(
            view, data=data, shape=shape, strides=strides, itemsize=_I64(4), meminfo=None
        )
        return view._getvalue()

    return matrix(matrix, types.int64, types.int64), lower


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """matrix[row, column : column + LANES], with zeros past the end of the row."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, fits, left = _locate(context, builder, signature, values)
        result, name = cgutils.alloca_once(builder, _FLOATS), f"llvm.masked.load.v{LANES}f32.p0"
        with builder.if_else(fits, likely=True) as (whole, partial):
            with whole:
                builder.store(builder.load(pointer, align=4), result)
            with partial:
                lanes = _lanes_below(builder, left)
                masked = _call(builder, name, _FLOATS, pointer, _I32(4), lanes, _FLOATS(0.0))
                builder.store(masked, result)
        return builder.load(result)

    return VECTOR(matrix, types.int64, types.int64), lower


@intrinsic
def load_whole(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """`load`, where the row is known to be long enough."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_locate(context, builder, signature, values)[0], align=4)

    return VECTOR(matrix, types.int64, types.int64), lower


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """matrix[row, column : column + LANES] = vector, up to the end of the row."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, fits, left = _locate(context, builder, signature, values)
        with builder.if_else(fits, likely=True) as (whole, partial):
            with whole:
                builder.store(values[3], pointer, align=4)
            with partial:
                _store_first(builder, values[3], pointer, left)

    return types.void(matrix, types.int64, types.int64, VECTOR), lower


@intrinsic
def store_whole(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """`store`, where the row is known to be long enough."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _locate(context, builder, signature, values)[0], align=4)

    return types.void(matrix, types.int64, types.int64, VECTOR), lower


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Ask for a cache line that will be needed soon. It may lie outside the matrix."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _locate(context, builder, signature, values)[0]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(2), _I32(1))

    return types.void(matrix, types.int64, types.int64), lower
