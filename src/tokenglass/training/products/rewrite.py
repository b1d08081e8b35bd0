"""Swaps each matrix product in a function for the kernel's, so that the model need not know."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.extend.core import JaxprEqn, Literal
from jax.interpreters.partial_eval import dce_jaxpr

from tokenglass.training.products.layout import View
from tokenglass.training.products.product import product
from tokenglass.training.products.reduction import reduction, suits

IS_MAXIMUM = {jax.lax.reduce_sum_p: False, jax.lax.reduce_max_p: True}


def with_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Traces `function` to a list of operations, and replays them. Gradients are taken first."""

    def rewritten(*arguments: Any) -> Any:
        program, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        inputs = (*program.jaxpr.constvars, *program.jaxpr.invars)
        values = dict(zip(inputs, [*program.consts, *jax.tree.leaves(arguments)], strict=True))
        operations = dce_jaxpr(program.jaxpr, [True] * len(program.out_avals), True)[0].eqns
        views: dict[Any, View] = {}  # each transpose, as what it was made from

        def value(variable: Any) -> Any:
            return variable.val if isinstance(variable, Literal) else values[variable]

        def view(variable: Any) -> View:
            is_moved = not isinstance(variable, Literal) and variable in views
            return views[variable] if is_moved else View.of(value(variable))

        for operation, after in zip(operations, [*operations[1:], None], strict=True):
            primitive, options = operation.primitive, operation.params
            if primitive is jax.lax.dot_general_p:
                result = _product(operation, after, *map(view, operation.invars))
            else:
                result = _other(operation, *map(value, operation.invars))
            if primitive is jax.lax.transpose_p:
                moved = view(operation.invars[0]).transposed(options["permutation"])
                views[operation.outvars[0]] = moved
            results = result if primitive.multiple_results else [result]
            values.update(zip(operation.outvars, results, strict=True))
        return jax.tree.unflatten(jax.tree.structure(shapes), map(value, program.jaxpr.outvars))

    return rewritten


def _other(operation: JaxprEqn, *operands: Any) -> Any:
    primitive, options = operation.primitive, operation.params
    if primitive in IS_MAXIMUM and suits(operands[0], options["axes"], IS_MAXIMUM[primitive]):
        return reduction(operands[0], options["axes"], IS_MAXIMUM[primitive])
    if primitive is jax.lax.div_p and _is_by_few_floats(*operands):
        # XLA does this too, but not on several devices, and the last bit would then differ.
        return operands[0] * (1 / operands[1])
    return primitive.bind(*operands, **primitive.get_bind_params(options))


def _is_by_few_floats(dividend: Any, divisor: Any) -> bool:
    return np.size(divisor) < np.size(dividend) and dividend.dtype == np.float32


def _product(operation: JaxprEqn, after: JaxprEqn | None, a: View, b: View) -> Array:
    """If a transpose comes next, the result is written in that order, and the two cancel."""
    order = range(operation.outvars[0].aval.ndim)  # type: ignore[attr-defined]
    if after and after.primitive is jax.lax.transpose_p and after.invars == operation.outvars:
        order = after.params["permutation"]
    return product(a, b, operation.params["dimension_numbers"], order)
