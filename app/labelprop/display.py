"""Whether this machine can show a window, and opening one if it can. Importing this module loads no Qt."""

import ctypes
import os
import sys

# Qt aborts the process when one of these is missing, and often blames another. Values are Debian's packages.
_BASE_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_PLATFORM_LIBRARIES = {
    "xcb": {
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-image.so.0": "libxcb-image0",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-render-util.so.0": "libxcb-render-util0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {"libwayland-client.so.0": "libwayland-client0", "libwayland-cursor.so.0": "libwayland-cursor0"},
}


def qt_platform() -> str | None:
    """The name of the Qt platform that would show the window, or None if there is no display."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen.partition(":")[0]
    if sys.platform in ("win32", "darwin"):
        return "native"
    if os.environ.get("WAYLAND_DISPLAY"):
        return "wayland"
    return "xcb" if os.environ.get("DISPLAY") else None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def missing_libraries(platform: str) -> str | None:
    """A sentence that says what to install, if Linux lacks a library that Qt needs on this platform."""
    needed = _BASE_LIBRARIES | _PLATFORM_LIBRARIES.get(platform, {}) if sys.platform == "linux" else {}
    missing = {library: package for library, package in needed.items() if not _loads(library)}
    if not missing:
        return None
    return (
        f"The window needs system libraries that are missing: {', '.join(missing)}. "
        f"On Debian or Ubuntu, run: sudo apt install {' '.join(missing.values())}"
    )


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    return not failed


def why_no_window() -> str | None:
    """A sentence that says why the window cannot open here, or None if it can."""
    platform = qt_platform()
    if platform is None:
        return "There is no display to show the window on. `labelprop propagate` works without one."
    if missing := missing_libraries(platform):
        return missing
    if platform == "xcb" and sys.platform == "linux" and not _x_server_answers():
        return f"The display {os.environ.get('DISPLAY', '')!r} does not answer."
    return None
