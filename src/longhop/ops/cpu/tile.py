"""The innermost loop of every matrix product: 6 × LANES sums that stay in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from longhop.ops.cpu.simd import LANES, VECTOR

TILE = 6
_GRAIN = 8  # lanes; a narrower register costs no less
_REGISTER = LANES // 2


@intrinsic
def tile(
    _: Any, a: Any, start: Any, across: Any, along: Any, b: Any, first: Any, step: Any, depth: Any,
    width: Any,
) -> Any:  # fmt: skip
    """Σ_k a[start + i across + k along] b[first + k step] for i = 0..5, in flat indices.

    Only the first `width` lanes are wanted, which saves a quarter of the work at 68 channels.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 4))
        _, start, across, along, _, first, step, depth, width = values
        rows = [
            builder.gep(a.data, [builder.add(start, builder.mul(across, across.type(i)))])
            for i in range(TILE)
        ]
        vectors, done = builder.gep(b.data, [first]), builder.append_basic_block()
        results = [cgutils.alloca_once(builder, _floats(LANES)) for _ in rows]
        for lanes in range(LANES, 0, -_GRAIN):
            is_needed = builder.icmp_signed(">", width, width.type(lanes - _GRAIN))
            with builder.if_then(builder.or_(is_needed, is_needed.type(lanes == _GRAIN))):
                sums = _sum(builder, rows, along, vectors, step, depth, lanes)
                for result, vector in zip(results, sums, strict=True):
                    builder.store(vector, result)
                builder.branch(done)
        builder.unreachable()
        builder.position_at_end(done)
        return context.make_tuple(builder, signature.return_type, list(map(builder.load, results)))

    index = types.int64
    return types.UniTuple(VECTOR, TILE)(
        a, index, index, index, b, index, index, index, index
    ), lower


def _floats(lanes: int) -> Any:
    return ir.VectorType(ir.FloatType(), lanes)


def _pick(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _sum(
    builder: Any, rows: list[Any], along: Any, vectors: Any, step: Any, depth: Any, lanes: int
) -> list[Any]:
    """The loop for `lanes` lanes, in one or two registers a row. The other lanes are zero."""
    sizes = [min(_REGISTER, lanes - left) for left in range(0, lanes, _REGISTER)]
    sums = [[cgutils.alloca_once_value(builder, _floats(n)(0.0)) for n in sizes] for _ in rows]
    with cgutils.for_range(builder, depth) as loop:
        vector, pieces = builder.gep(vectors, [builder.mul(loop.index, step)]), []
        for number, size in enumerate(sizes):
            pointer = builder.gep(vector, [step.type(number * _REGISTER)])
            pieces.append(
                builder.load(builder.bitcast(pointer, _floats(size).as_pointer()), align=4)
            )
        for row, own in zip(rows, sums, strict=True):
            value = builder.load(builder.gep(row, [builder.mul(loop.index, along)]))
            single = builder.insert_element(_floats(1)(0.0), value, ir.IntType(32)(0))
            for piece, total in zip(pieces, own, strict=True):
                factor = _pick(builder, single, single, [0] * piece.type.count)
                product = builder.fmul(factor, piece, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    return [_joined(builder, list(map(builder.load, own))) for own in sums]


def _joined(builder: Any, pieces: list[Any]) -> Any:
    halves = [_floats(_REGISTER)(0.0)] * 2
    for number, piece in enumerate(pieces):
        lanes = [min(lane, piece.type.count) for lane in range(_REGISTER)]
        halves[number] = _pick(builder, piece, piece.type(0.0), lanes)
    return _pick(builder, halves[0], halves[1], list(range(LANES)))
