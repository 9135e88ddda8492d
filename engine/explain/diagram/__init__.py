"""Every number in the network diagram. The browser only draws them.

`stages` groups layers, and `layout` makes columns of those. `structure` is what the weights alone
decide, and is sent once; `frame` is what one image makes of them, and is sent with every stroke.
Both are plain dictionaries, whose size has a limit whatever the network.
"""

from .frame import Reading, frame
from .layout import Layout, View, lay_out, with_likeliest
from .stages import stages
from .structure import structure

__all__ = ["Layout", "Reading", "View", "frame", "lay_out", "stages", "structure", "with_likeliest"]
