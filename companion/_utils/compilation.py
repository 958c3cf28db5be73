"""Just-in-time compilation with Numba. Import this only from a module of kernels."""

import inspect
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

# Reordering lets sums vectorize. NaN and infinity keep their meaning, so that a step
# that overflows is still rejected.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # shortens compilation; no C code calls a kernel
}


def compile_kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, cache it on disk, and release the GIL."""
    # Numba invalidates a cached kernel only when its own file changes. The name of the
    # cache file includes this checksum of its subpackage and of `_utils`.
    directories = Path(inspect.getfile(function)).parent, Path(__file__).parent
    paths = sorted(path for each in directories for path in each.glob("*.py"))
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in paths))
    function.__qualname__ += f"_{checksum:08x}"
    # Otherwise a kernel would inherit `_nrt=False` from an `allow_in_kernel` caller.
    options: dict[str, Any] = {**OPTIONS, "_nrt": True}
    kernel = numba.njit(function, nogil=True, **options)
    # Raised if no cache directory is writable. Each process then compiles for itself.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return kernel


def allow_in_kernel[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call `function`. Called from Python, it runs uncompiled.

    It is compiled without reference counting, so it cannot allocate an array.
    """
    return register_jitable(_nrt=False, forceinline=True, **OPTIONS)(function)


class _CompilationNotice(event.Listener):
    """Says why a call is slow, once per process. A cache hit raises no event."""

    is_printed = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("companion.") and not self.is_printed:
            self.is_printed = True
            print(
                "companion: compiling numerical kernels, which takes a few seconds "
                "and is cached for later runs.",
                file=sys.stderr,
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
