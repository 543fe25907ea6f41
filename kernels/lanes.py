"""The infill's inner step on four lanes at once. Numba does not vectorise across channels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_LANES = ir.VectorType(ir.FloatType(), 4)  # one register of NEON or SSE


@intrinsic  # type: ignore[untyped-decorator]
def relax_pixel(
    typing: Any, levels: Any, known: Any, at: Any, around: Any, share: Any, omega: Any, limits: Any
) -> Any:
    """For C-contiguous float32 arrays of four columns, and four row numbers in `around`:

    step = (levels[around].sum(0) + known[at]) * share - levels[at]
    levels[at] += omega * step
    return (abs(step) > limits).any()
    """

    def generate(context: Any, code: Any, signature: Any, arguments: Any) -> Any:
        def row(array: int, index: Any) -> Any:
            data = context.make_array(signature.args[array])(context, code, arguments[array]).data
            return code.gep(code.bitcast(data, _LANES.as_pointer()), [index])

        def vector(values: list[Any]) -> Any:
            lanes = ir.Constant(_LANES, None)
            for lane, value in enumerate(values):
                lanes = code.insert_element(lanes, value, ir.IntType(32)(lane))
            return lanes

        at, around = arguments[2:4]
        share, omega = (vector(4 * [value]) for value in arguments[4:6])
        limits = vector([code.extract_value(arguments[6], lane) for lane in range(4)])
        a, b, c, d = (code.load(row(0, code.extract_value(around, n)), align=8) for n in range(4))
        old, known = code.load(row(0, at), align=8), code.load(row(1, at), align=8)
        total = code.fadd(code.fadd(code.fadd(a, b), code.fadd(c, known)), d)
        step = code.fsub(code.fmul(total, share), old)
        code.store(code.fadd(old, code.fmul(omega, step)), row(0, at), align=8)
        large = code.fcmp_ordered(">", code.fmul(step, step), code.fmul(limits, limits))
        return code.icmp_unsigned("!=", code.bitcast(large, ir.IntType(4)), ir.IntType(4)(0))

    rows, limits = types.UniTuple(types.intp, 4), types.UniTuple(number := types.float32, 4)
    return types.boolean(levels, known, types.intp, rows, number, number, limits), generate
