"""Digests of the counts in several worlds. As a program it also compiles the kernel for another processor."""

import hashlib
import json
import sys

import numpy as np
from llvmlite import binding

from elude.kernels.width import WIDTH
from elude.world import World
from elude.world.kernel.play import kernel_with
from elude.world.network import Network

WORLDS = {
    "paper": {},
    "crowded": {"size": 11, "agents": 7, "nearest": 3, "hidden": 2, "steps": 77},
    "large": {"size": 600, "agents": 70, "food": 300, "carnivores": 40, "speed": 9, "hunt_radius": 20, "steps": 20},
    "changed": {"size": 30, "obstacles": 4, "steps": 60, "species": [{"count": 9, "speed": 2}, {"senses": "food"}]},
}


def digests():
    found = {}
    for name, settings in WORLDS.items():
        world = World(**settings)
        weights = (np.arange(19 * world.dimension).reshape(19, -1) ** 2 * 7919 % 1009 - 504) / 100
        counts = [world.simulate(weights, range(19), task) for task in ("grazing", "survival", "hunting")]
        found[name] = hashlib.sha256(np.array(counts, "<f8").tobytes()).hexdigest()[:16]
    return found


def assembly_for(triple, processor):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(triple).create_target_machine(processor)
    play = kernel_with(Network.stage)
    module = binding.parse_assembly(play.inspect_llvm(play.signatures[0]))
    module.triple, module.data_layout = triple, str(machine.target_data)
    return machine.emit_assembly(module)


if __name__ == "__main__":
    json.dump(
        {"width": WIDTH, "digests": digests(), "assembly": sys.argv[1:] and assembly_for(*sys.argv[1:])}, sys.stdout
    )
