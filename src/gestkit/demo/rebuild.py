"""Rebuilds the bundled model from the simulator: python -m gestkit.demo.rebuild"""

from tempfile import TemporaryDirectory

from gestkit.demo import BUNDLED
from gestkit.simulator import simulate
from gestkit.training import train

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        train(simulate(folder, people=20, takes=2), BUNDLED)
