from textual.events import Paste
from textual.widgets import Input, TextArea

from mimo_tui.widgets.dialog import Dialog
from tests.support.ui import opened


class Stock(Dialog):
    AUTO_FOCUS = "Input"

    def __init__(self):
        super().__init__("Stock inputs")
        self.line, self.area = Input(), TextArea()

    def compose_body(self):
        yield from (self.line, self.area)

    def on_input_submitted(self, message):
        self.finish(message.value)


async def test_a_stock_input_and_text_area_take_a_burst_of_keys_in_order(rig):
    async with opened(rig) as ui:
        ui.app.open_dialog(dialog := Stock())
        ui.send("'helo", "left", "'l", "end", "'!x", "backspace", "tab", "'one", "enter", "'two ")
        ui.app.post_message(Paste("pasted"))
        await ui.press("up", "home", "'>", "escape", "'draft")
        assert (dialog.line.value, dialog.area.text, ui.draft) == ("hello!", ">one\ntwo pasted", "draft")


async def test_the_message_of_a_stock_input_is_handled_before_the_next_key(rig):
    async with opened(rig) as ui:
        results = []
        ui.app.open_dialog(Stock(), results.append)
        await ui.press("'name", "enter", "'draft")
        assert (results, ui.draft) == (["name"], "draft")
