"""Tools that act on one click."""

from labelprop_core.paint import connected_region, flood_fill

from .base import Pointer, Tool


class Fill(Tool):
    hint = "Click to paint the connected area of similar colour, up to other labels."
    options = ("tolerance", "only_void")

    def press(self, pointer: Pointer) -> None:
        if self.is_inside(pointer.point):
            frame = self.session.frames.now()
            region = flood_fill(frame.picture, pointer.point, self.session.choices.tolerance, frame.like(pointer.point))
            self.paint(region)


class Relabel(Tool):
    hint = "Click a connected region of one label to give all of it the current class."
    options = ()

    def press(self, pointer: Pointer) -> None:
        if self.is_inside(pointer.point):
            self.paint(connected_region(self.session.frames.now().like(pointer.point), pointer.point))


class Picker(Tool):
    hint = "Click to choose the class under the cursor. {ctrl} and a click does the same with any tool."
    options = ()
    needs_class = False

    def press(self, pointer: Pointer) -> None:
        if self.is_inside(pointer.point):
            session, frame, pixel = self.session, self.session.frames.now(), tuple(map(int, pointer.point))
            if number := 0 if frame.objects is None else int(frame.objects[pixel]):
                session.click_object(number)
            elif session.request:
                session.tell(f"There is no object there. {session.request.prompt}")
            else:
                session.choose(class_id=int(frame.labels[pixel]))
