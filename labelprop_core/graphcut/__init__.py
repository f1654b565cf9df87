"""Graph cuts: the solver, touch-ups, and their spread to neighbouring frames."""

from .settle import with_paint
from .spreading import spread
from .touchup import touch_up, warm_up

__all__ = ["spread", "touch_up", "warm_up", "with_paint"]
