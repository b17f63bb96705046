import os
from pathlib import Path

import pytest
from hypothesis import settings

import gestkit
from gestkit.cli import main
from gestkit.demo import BUNDLED
from gestkit.errors import GestkitError
from gestkit.frontends.hands import models
from gestkit.progress import log

GESTURES = ["double-push-pull", "single-push-pull", "single-swipe"]

# Without it, training on colour would download the hand models.
os.environ[models.VARIABLE] = os.environ.get(models.VARIABLE) or str(Path(__file__).with_name("no-hand-models"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def realdata():
    if "GESTKIT_DATA" not in os.environ:
        pytest.skip("set GESTKIT_DATA to the folder of real recordings")
    return Path(os.environ["GESTKIT_DATA"])


@pytest.fixture(scope="session")
def hand_models():
    try:
        return models.hand_models()
    except GestkitError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Three gestures by five people, on radar and depth together."""
    folder = tmp_path_factory.mktemp("simulated") / "data"
    return gestkit.simulate(folder, people=5, takes=7, gestures=GESTURES, sensors=["radar", "depth"])


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unseen") / "data"
    return gestkit.simulate(folder, people=2, takes=3, gestures=GESTURES, sensors=["radar", "depth"], first_person=50)


@pytest.fixture(scope="session")
def radar_model(simulated):
    return gestkit.train(simulated, simulated.parent / "radar.gest", modality="radar", epochs=12)


@pytest.fixture(scope="session")
def depth_model(simulated):
    return gestkit.train(simulated, simulated.parent / "depth.gest", modality="depth", epochs=8)


@pytest.fixture(scope="session")
def bundled():
    return gestkit.load(BUNDLED)


@pytest.fixture(scope="session")
def format_1():
    """A `radar-vit` of all the simulator's gestures, as it was released."""
    return gestkit.load(Path(__file__).with_name("models") / "format-1.gest")


@pytest.fixture
def notes(caplog):
    """What gestkit tells the user along the way."""
    log.addHandler(caplog.handler)
    yield caplog
    log.removeHandler(caplog.handler)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs a command, and gives its exit status, standard output and standard error."""

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["gestkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run
