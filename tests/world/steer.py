"""The manual's controller. At a fixed path, its kernel is compiled only once."""

import elude
from elude.kernels.lanes import fma
from elude.kernels.maths import sigmoid
from elude.world import Controller
from elude.world.kernel.control import act, parameter, sense, set_state, state


class Steer(Controller):
    """Heads by a weighted sum of its senses and its last heading, at full speed."""

    kind = "steer"
    states = 1

    @property
    def parameters(self):
        return self.inputs + 1

    @classmethod
    def stage(cls):
        def think(pack):
            for band in pack.agents:
                total = parameter(pack, band, band.inputs) * state(pack, band, 0)
                for number in range(band.inputs):
                    total = fma(parameter(pack, band, number), sense(pack, band, number), total)
                set_state(pack, band, 0, sigmoid(total) - 0.5)
                act(pack, band, sigmoid(total), 1.0)

        return think


elude.World()  # must not look for plug-ins while this one loads
