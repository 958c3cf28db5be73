import numba

import companion._utils.compilation  # noqa: F401


def test_compilation_notice_ignores_function_without_module(capsys):
    names = {}
    exec("def double(x): return 2 * x", names)
    assert names["double"].__module__ is None
    assert numba.njit(names["double"])(4) == 8
    assert capsys.readouterr().err == ""
