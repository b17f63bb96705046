"""A simulated hand, seen by a radar and a depth camera: data for demos and tests, with no hardware."""

from gestkit.simulator.dataset import SENSORS, simulate
from gestkit.simulator.depth import DEPTH_RATE, record_depth, render
from gestkit.simulator.gestures import GESTURES, perform
from gestkit.simulator.hand import Motion, Person
from gestkit.simulator.radar import RADAR_RATE, WAVELENGTH, Impairments, echo, impair, record_radar
from gestkit.simulator.stream import Scene, scenes

__all__ = [
    "DEPTH_RATE",
    "GESTURES",
    "RADAR_RATE",
    "SENSORS",
    "WAVELENGTH",
    "Impairments",
    "Motion",
    "Person",
    "Scene",
    "echo",
    "impair",
    "perform",
    "record_depth",
    "record_radar",
    "render",
    "scenes",
    "simulate",
]
