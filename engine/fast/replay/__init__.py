"""Running the same NumPy calls again, without the Python between them.

Every step of training makes the same calls on arrays of the same shapes. So the twins are run
once on stand-ins, which write the calls down; from then on, the list is played. That matters most
in small steps. Only our own twins are recorded: a stand-in cannot follow everything that NumPy
allows, and the tests hold each twin's recording to its definition.

    recording = Recording()
    recording.watch(y)[:] = 2 * recording.watch(x) + 1      # computes nothing yet
    (calls,) = recording.stages()
    play(calls)                                             # y = 2x + 1, for x as it is now
"""

from .function import Replayed, kept_result
from .memory import Scratch, aligned
from .recording import Calls, Recording, play
from .standin import watched

__all__ = ["Calls", "Recording", "Replayed", "Scratch", "aligned", "kept_result", "play", "watched"]
