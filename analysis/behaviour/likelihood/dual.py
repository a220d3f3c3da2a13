"""Dual numbers for numba: forward-mode derivatives of a model that was written for floats.

A dual number is a value and its derivatives by every free parameter. The derivatives sit in one
SIMD register, so that a whole gradient costs little more than the value alone.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.core.imputils import lower_cast
from numba.core.typeconv.castgraph import Conversion
from numba.extending import models, overload, register_model

# numba's own annotation keeps the typing context among an intrinsic's arguments.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic

DOUBLE = ir.DoubleType()
PLAIN = (types.Float, types.Integer, types.Boolean)
# These let LLVM drop the derivatives of constants, and fuse products with sums.
FAST = ("nnan", "nsz", "contract")


class Dual(types.Type):
    """The type of a value with ``width`` derivatives."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Dual{width}")

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, PLAIN) else None

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, PLAIN) else None


class _Layout(models.PrimitiveModel):
    def __init__(self, manager: Any, dual: Dual) -> None:
        layout = ir.LiteralStructType([DOUBLE, ir.VectorType(DOUBLE, dual.width)])
        super().__init__(manager, dual, layout)  # type: ignore[no-untyped-call]


def _pack(builder: Any, value: Any, slopes: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [value, slopes])


def _constant(context: Any, builder: Any, plain: Any, dual: Dual, number: Any) -> Any:
    zeros = ir.Constant(ir.VectorType(DOUBLE, dual.width), None)
    return _pack(builder, context.cast(builder, number, plain, types.float64), zeros)


register_model(Dual)(_Layout)
for _plain in PLAIN:
    lower_cast(_plain, Dual)(_constant)


@intrinsic
def value(typing: Any, x: Any) -> Any:
    """The value of a dual or plain number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(x, Dual):
            return builder.extract_value(arguments[0], 0)
        return context.cast(builder, arguments[0], x, types.float64)

    return types.float64(x), generate


@intrinsic
def chain(typing: Any, result: Any, by_x: Any, x: Any, by_y: Any, y: Any) -> Any:
    """The chain rule: ``result`` as a dual number, given its partial derivatives by x and y."""
    dual = x if isinstance(x, Dual) else y

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = zeros = ir.Constant(ir.VectorType(DOUBLE, dual.width), None)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), dual.width), None)
        for kind, partial, operand in ((x, *arguments[1:3]), (y, *arguments[3:5])):
            if isinstance(kind, Dual):
                first = builder.insert_element(zeros, partial, ir.IntType(32)(0))
                factor = builder.shuffle_vector(first, zeros, everywhere)
                term = builder.fmul(factor, builder.extract_value(operand, 1), flags=FAST)
                total = builder.fadd(total, term, flags=FAST)
        return _pack(builder, arguments[0], total)

    return dual(types.float64, types.float64, x, types.float64, y), generate


@intrinsic
def like(typing: Any, x: Any, example: Dual) -> Any:
    """A number, or each in a tuple, as a dual number of the example's width."""
    target = types.UniTuple(example, len(x)) if isinstance(x, types.BaseTuple) else example

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], x, target)

    return target(x, example), generate


@intrinsic(prefer_literal=True)
def seeded(typing: Any, table: Any, count: Any, width: Any) -> Any:
    """``count`` dual numbers from the rows of a table: each a value, then its derivatives."""
    dual = Dual(width.literal_value)
    target = types.UniTuple(dual, count.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(table)(context, builder, arguments[0]).data
        numbers = []
        for row in range(target.count):
            cells = range(row * (dual.width + 1), (row + 1) * (dual.width + 1))
            number, *rest = (builder.load(cgutils.gep(builder, data, cell)) for cell in cells)
            slopes = ir.Constant(ir.VectorType(DOUBLE, dual.width), None)
            for lane, slope in enumerate(rest):
                slopes = builder.insert_element(slopes, slope, ir.IntType(32)(lane))
            numbers.append(_pack(builder, number, slopes))
        return context.make_tuple(builder, target, numbers)

    return target(table, count, width), generate


@intrinsic
def slope(typing: Any, x: Dual, lane: Any) -> Any:
    """One of a dual number's derivatives."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(builder.extract_value(arguments[0], 1), arguments[1])

    return types.float64(x, lane), generate


Rule = Callable[..., Any]


def _rule(*functions: Any) -> Callable[[Rule], None]:
    """Use the decorated rule for these functions wherever an operand is a dual number."""

    def register(rule: Rule) -> None:
        def choose(*operands: Any) -> Rule | None:
            numbers = all(isinstance(each, (Dual, *PLAIN)) for each in operands)
            fits = len(operands) == rule.__code__.co_argcount
            return rule if numbers and fits and any(isinstance(x, Dual) for x in operands) else None

        options: Any = {"error_model": "numpy", "forceinline": True}
        for function in functions:
            overload(function, strict=False, jit_options=options)(choose)

    return register


@_rule(operator.add, operator.iadd)
def _add(x: Any, y: Any) -> Any:
    return chain(value(x) + value(y), 1.0, x, 1.0, y)


@_rule(operator.sub, operator.isub)
def _subtract(x: Any, y: Any) -> Any:
    return chain(value(x) - value(y), 1.0, x, -1.0, y)


@_rule(operator.mul, operator.imul)
def _multiply(x: Any, y: Any) -> Any:
    return chain(value(x) * value(y), value(y), x, value(x), y)


@_rule(operator.truediv, operator.itruediv)
def _divide(x: Any, y: Any) -> Any:
    inverse = 1.0 / value(y)
    return chain(value(x) * inverse, inverse, x, -value(x) * inverse * inverse, y)


@_rule(operator.pow, operator.ipow, math.pow)
def _power(x: Any, y: Any) -> Any:
    base, exponent = value(x), value(y)
    result = base**exponent
    if base == 0:  # The slopes there are infinite or undefined, except for a first power.
        return chain(result, 1.0 * (exponent == 1), x, 0.0, y)
    return chain(result, exponent * result / base, x, result * math.log(abs(base)), y)


@_rule(operator.neg)
def _negate(x: Any) -> Any:
    return chain(-value(x), -1.0, x, 0.0, 0.0)


@_rule(abs, math.fabs, np.abs)
def _absolute(x: Any) -> Any:
    return chain(abs(value(x)), math.copysign(1.0, value(x)), x, 0.0, 0.0)


@_rule(math.exp, np.exp)
def _exp(x: Any) -> Any:
    result = math.exp(value(x))
    return chain(result, result, x, 0.0, 0.0)


@_rule(math.log, np.log)
def _log(x: Any) -> Any:
    return chain(math.log(value(x)), 1.0 / value(x), x, 0.0, 0.0)


@_rule(math.sqrt, np.sqrt)
def _sqrt(x: Any) -> Any:
    result = math.sqrt(value(x))
    return chain(result, 0.5 / result if result else 0.0, x, 0.0, 0.0)


@_rule(math.tanh, np.tanh)
def _tanh(x: Any) -> Any:
    result = math.tanh(value(x))
    return chain(result, 1.0 - result * result, x, 0.0, 0.0)


@_rule(max)
def _larger(x: Any, y: Any) -> Any:
    return x if value(x) >= value(y) else y


@_rule(min)
def _smaller(x: Any, y: Any) -> Any:
    return x if value(x) <= value(y) else y


def _compare_values(comparison: Rule) -> None:
    _rule(comparison)(lambda x, y: comparison(value(x), value(y)))


for _comparison in (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne):
    _compare_values(_comparison)
