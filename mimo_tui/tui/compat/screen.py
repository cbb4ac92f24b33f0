"""The main screen, which paints sooner and for less than Textual's. It uses Textual's unofficial parts."""

from collections.abc import Iterable

from textual._compositor import LayoutUpdate
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget


class DirectPaintScreen(Screen[None]):
    """Paints as soon as it has nothing else to do.

    Textual would wait for its next 60 Hz tick, and so hold a key's echo back for up to 17 ms after each frame of a
    reply: the benchmark row "Key echo while streaming" goes from 3 to 28 ms. The transcript paces its own frames.
    """

    def on_idle(self) -> None:
        if not self._dirty_widgets or self._layout_required or self._scroll_required:
            return
        is_plain = self is self.app.screen and not (self._repaint_required or self.app._batch_count)
        if is_plain and all(map(self._is_in_the_open, self._dirty_widgets)):
            while self._dirty_widgets:
                self._paint(self._dirty_widgets.pop())
        else:
            self._on_timer_update()

    def _is_in_the_open(self, widget: Widget) -> bool:
        """Whether all of it shows, with nothing over it: no child, menu or toast."""
        places = self._compositor.visible_widgets
        if widget not in places or not places[widget][1].contains_region(region := places[widget][0]):
            return False
        beneath = widget.ancestors_with_self
        return not any(other not in beneath and region.overlaps(place) for other, (place, _) in places.items())

    def _paint(self, widget: Widget) -> None:
        """The compositor would render every container behind it too.

        That adds a third to the benchmark row for the CPU of a reply at 500 chunks/s.
        """
        place = self._compositor.visible_widgets[widget][0]
        if changed := widget._exchange_repaint_regions():
            rows = Region.from_union(changed)
            rows = Region(0, rows.y, place.width, rows.height).intersection(place.reset_offset)
            if rows:
                lines: list[Iterable[Strip]] = [[strip] for strip in widget.render_lines(rows)]
                self.app._display(self, LayoutUpdate(lines, rows.translate(place.offset)))
