from textual.binding import BindingsMap
from textual.dom import DOMNode


def default_bindings(node: DOMNode) -> BindingsMap:
    """A copy of the node's bindings. The public `active_bindings` answers only for the widget that has the focus."""
    return node._bindings.copy()
