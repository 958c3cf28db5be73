"""SciPy's BLAS and LAPACK routines, callable from a cached kernel.

Numba's own `np.linalg` has no symmetric product and no triangular solve.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

LOWER, TRANSPOSE, NO_TRANSPOSE, NON_UNIT = b"LTNN"
PREFIXES = {types.float32: "s", types.float64: "d"}


def _declare_routine(library: str, name: str) -> Any:
    """Return a function that calls a Fortran routine with a tuple of its arguments.

    The arrays' dtype selects the precision, to which float arguments are converted.
    The function returns the last argument, which is LAPACK's status. An integer or a
    character code is passed in 64 bits, whose leading bytes hold the same value on a
    little-endian processor. Linking by name, not address, keeps the caller cacheable.
    """
    module = f"scipy.linalg.cython_{library}"
    for prefix in PREFIXES.values():
        address = get_cython_function_address(module, prefix + name)
        binding.add_symbol(f"companion_{prefix}{name}", address)

    def generate_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, arguments = signature.args[0], cgutils.unpack_tuple(builder, values[0])
        [dtype] = {kind.dtype for kind in kinds if isinstance(kind, types.Array)}
        pointers = []
        for kind, value in zip(kinds, arguments, strict=True):
            if isinstance(kind, types.Float):
                value = context.cast(builder, value, kind, dtype)
            pointers.append(
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else cgutils.alloca_once_value(builder, value)
            )
        prototype = ir.FunctionType(ir.VoidType(), [item.type for item in pointers])
        symbol = f"companion_{PREFIXES[dtype]}{name}"
        routine = cgutils.get_or_insert_function(builder.module, prototype, symbol)
        builder.call(routine, pointers)
        return builder.load(pointers[-1])

    return intrinsic(lambda _, arguments: (types.int64(arguments), generate_call))


gemv = _declare_routine("blas", "gemv")
syrk = _declare_routine("blas", "syrk")
potrf = _declare_routine("lapack", "potrf")
potrs = _declare_routine("lapack", "potrs")
trtri = _declare_routine("lapack", "trtri")
