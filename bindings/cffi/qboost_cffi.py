"""The raw interface to an installed libqboost, generated from its header.

ffi, lib = open_library("/usr/local")
"""

import re
from pathlib import Path
from typing import Any

from cffi import FFI


def declarations(header: str) -> str:
    """The header as cffi reads it: with no C++ guards, and no directives but integer constants."""
    plain = re.sub(r"#ifdef __cplusplus.*?#endif", "", header, flags=re.DOTALL)
    return re.sub(r"^#(?!define \w+ \d+$).*$", "", plain, flags=re.MULTILINE)


def open_library(prefix: str | Path) -> tuple[Any, Any]:
    """cffi's `ffi` and `lib`, for the library that `cmake --install` put under `prefix`."""
    found = [*Path(prefix).glob("lib*/**/libqboost.so"), *Path(prefix).glob("lib/libqboost.dylib")]
    if not found:
        raise FileNotFoundError(f"libqboost is not installed under {prefix}")
    ffi = FFI()
    ffi.cdef(declarations(Path(prefix, "include", "qboost.h").read_text()))
    lib = ffi.dlopen(str(found[0]))
    # In the header this is a macro, which tells the library how large the options are.
    vars(lib)["qb_options_defaults"] = lambda options, method: lib.qb_options_init(
        options, ffi.sizeof("qb_options"), method
    )
    return ffi, lib
