import subprocess
import sys

import numba

from labelprop_core.runtime.jit import kernel


def test_a_kernel_is_compiled_again_when_a_constant_in_another_file_changes(tmp_path):
    package = tmp_path / "package"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "loop.py").write_text(
        "from labelprop_core.runtime.jit import kernel\nfrom .constants import VALUE\n"
        "@kernel\ndef f():\n    return VALUE\n"
    )
    for value in ("1", "22"):
        (package / "constants.py").write_text(f"VALUE = {value}\n")
        call = [sys.executable, "-c", "from package.loop import f; print(f())"]
        assert subprocess.check_output(call, cwd=tmp_path, text=True).strip() == value
    assert len(list(package.glob("__pycache__/*.nbi"))) == 2


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    assert kernel(lambda x: x + 1)(1) == 2
