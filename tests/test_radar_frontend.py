import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from gestkit import frontends, simulator
from gestkit.errors import RecordingError
from gestkit.frontends.radar import RadarFrontEnd, half_turns
from gestkit.frontends.stft import Resuming, Stft, doppler_bins
from gestkit.sources import open_source
from gestkit.types import Chunk, Features, Hints, Radar

FRONT = RadarFrontEnd(sample_rate=2000, antennas=2, iq=True, band=600, segment=0.1, seconds=1.5)


def features(samples, rate=2000, front=FRONT):
    return front.extract(open_source(samples, Hints(rate=rate)))


def gesture(label="single-swipe"):
    rng = np.random.default_rng(0)
    return simulator.record_radar(simulator.perform(label, simulator.Person(), rng), rng)


@pytest.mark.parametrize("speed", [-1.5, -0.5, 0.25, 1.25])
@pytest.mark.parametrize("degrees", [-40, 0, 25])
def test_a_target_lands_in_the_bin_and_at_the_angle_that_theory_gives(speed, degrees):
    angle, times = np.radians(degrees), np.arange(600) / 2000
    positions = (2 - speed * times)[:, None, None] * np.array([np.sin(angle), 0, np.cos(angle)])
    frame = features(simulator.echo(positions, np.ones(1)) + (3 - 2j)).frames[10]
    peak = frame[:, 0].argmax()
    assert peak == 30 + round(2 * speed / simulator.WAVELENGTH / 10)
    assert frame[peak, 2] == pytest.approx(np.sin(angle), abs=0.01)


def test_spectra_match_scipy():
    samples = np.random.default_rng(0).normal(size=(2000, 2)).view(complex)
    times, (spectra,) = Stft(1000, band=1000, bins=60, segment=0.06, hop=0.01).push(samples.astype(np.complex64))
    taper = np.sin(np.pi * (np.arange(60) + 0.5) / 60) ** 2

    def declutter(segments):
        return segments - np.average(segments, axis=-1, weights=taper, keepdims=True)

    _, expected_times, expected = signal.stft(
        samples[:, 0], 1000, taper, 60, 50, detrend=declutter, return_onesided=False, boundary=None, padded=False
    )
    np.testing.assert_allclose(times, expected_times)
    np.testing.assert_allclose(spectra, np.fft.fftshift(expected.T, axes=1), atol=1e-5)


@given(st.lists(st.integers(0, 3000), max_size=8), st.sampled_from([777, 2000, 11025]))
def test_output_does_not_depend_on_chunking(cuts, rate):
    samples = np.random.default_rng(1).normal(size=(3000, 4)).astype(np.float32).view(np.complex64)
    whole, push = features(samples, rate), FRONT.start(Radar(rate, 2, True))
    parts = Features.join(push(Chunk(0, part)) for part in np.split(samples, sorted(cuts)))
    np.testing.assert_array_equal(parts.times, whole.times)
    np.testing.assert_allclose(parts.frames[..., :2], whole.frames[..., :2], atol=0.02)
    np.testing.assert_allclose(parts.motion, whole.motion, rtol=1e-4)


@given(st.floats(-5, 5), st.floats(-5, 5), st.complex_numbers(max_magnitude=3))
def test_gain_and_offset_do_not_change_the_window(first, second, offset):
    samples, gains = gesture(), 10 ** np.array([first, first + second / 50])
    changed = FRONT.window(features((samples + offset) * gains))
    assert np.abs(changed - FRONT.window(features(samples))).mean() < 0.003


@pytest.mark.parametrize("rate", [1000, 44100, 48000, 250_000])
def test_another_sample_rate_gives_the_same_window(rate):
    samples = gesture()
    resampled = signal.resample_poly(samples - samples.mean(0), rate, 2000)
    expected = FRONT.window(features(samples))
    assert np.abs(FRONT.window(features(resampled, rate)) - expected).mean() < 0.03 * expected.mean()


def test_decimation_rejects_what_lies_outside_the_band():
    times = np.arange(48000) / 48000
    inside, outside = (features(np.exp(2j * np.pi * hertz * times)[:, None] * [1, 1], 48000) for hertz in (100, 700))
    assert outside.frames[..., 0].max() < inside.frames[..., 0].max() - 80


@pytest.mark.parametrize("hertz", [130, -290, 910, 1490, -2200, 7000])
def test_condensing_a_fast_signal_leaves_its_spectra_as_they_were(hertz):
    """The last four tones lie where they would fold into the band."""
    samples = (np.exp(2j * np.pi * hertz * np.arange(9600) / 48000) + 3).astype(np.complex64)[:, None]
    settings = {"band": 600, "bins": 60, "segment": 0.1, "hop": 0.01}
    _, condensed = Resuming(Radar(48000, 1, True), **settings).push(Chunk(0, samples))
    _, direct = Stft(48000, **settings).push(samples)
    assert np.abs(np.abs(condensed) - np.abs(direct)).max() < 1e-4


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
def test_the_fast_angle_is_numpys(size):
    values = np.complex64([0, 1, 1j, -1, -1j, *np.exp(1j * np.linspace(-3.14, 3.14, 1001))]) * np.float32(size)
    np.testing.assert_allclose(half_turns(values), np.angle(values) / np.pi, atol=1e-6)


def test_a_fast_signal_that_never_changes_is_silent():
    with pytest.raises(RecordingError, match="is silent"):
        features(np.full((48000, 2), 0.3 + 0.7j), 48000)


def test_angle_fades_to_boresight_where_there_is_no_echo():
    window = FRONT.window(features(gesture()))
    assert window.min() >= 0
    assert window.max() == pytest.approx(1)
    assert (window[..., 2][window[..., 0] == 0] == 0.5).all()
    assert np.ptp(window[..., 2]) > 0.15


@pytest.mark.parametrize("reach", [200, 900])
def test_the_band_comes_from_the_motion_and_not_from_hum(reach):
    times = np.arange(3 * 44100) / 44100
    sweep = np.sin(2 * np.pi * reach * (times - 1) ** 2 / 2) * np.interp(times, [1, 1.05, 1.95, 2], [0, 1, 1, 0])
    samples = sweep + 0.3 * np.sin(2 * np.pi * 1500 * times) + np.random.default_rng(0).normal(0, 0.01, len(times))
    front = frontends.fit([[open_source(samples, Hints(rate=44100))]])["radar"]
    assert (front.antennas, front.iq) == (1, False)
    assert reach < doppler_bins(front.band, front.bins)[-1] < 1.4 * reach + 100


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_wav_and_numpy_agree(tmp_path, subtype):
    samples = gesture()
    soundfile.write(tmp_path / "take.WAV", samples.view(np.float32), 2000, subtype, format="WAV")
    np.save(tmp_path / "take.npy", samples)
    wav, npy = (FRONT.window(features(tmp_path / name)) for name in ("take.WAV", "take.npy"))
    assert np.abs(wav - npy).mean() < 0.001


def test_the_papers_images_go_to_the_network_as_they_are():
    image = np.random.default_rng(0).integers(0, 256, (180, 60, 3), np.uint8)
    source = open_source(image, Hints())
    front = frontends.fit([[source]])["radar"]
    np.testing.assert_allclose(front.window(front.extract(source)), image / 255, atol=1e-4)


def test_other_images_have_time_along_x():
    source = open_source(np.tile(np.linspace(0, 1, 64), (32, 1)), Hints())
    front = frontends.fit([[source]])["radar"]
    np.testing.assert_allclose(front.window(front.extract(source))[:, 7, 0], np.linspace(0, 1, 180), atol=1e-5)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((0, 2), complex), "no samples"),
        (np.ones((3000, 2), complex), "silent"),
        (gesture()[:100], "too short"),
        (gesture() * np.nan, "non-finite"),
        (gesture()[:, 0], "an I/Q radar signal from 1 antenna, but the model takes an I/Q radar signal from 2"),
        (gesture()[:, 0].real, "a real radar signal"),
        (gesture().real[:, [0, 0, 1, 1]], "a real radar signal"),
        (gesture().T, r"\(samples, antennas\)"),
        (gesture().view(np.float32)[:, :3], "3 channels"),
        (np.zeros((64, 64, 3), np.uint8), "spectrogram image"),
    ],
)
def test_bad_samples_are_named(samples, cause):
    with pytest.raises(RecordingError, match=cause):
        features(samples)


@pytest.mark.parametrize("suffix", [".wav", ".npy"])
@pytest.mark.parametrize(("kept", "cause"), [(0, "empty"), (20, "damaged|truncated"), (9000, "truncated")])
def test_cut_off_files_are_named(tmp_path, suffix, kept, cause):
    soundfile.write(tmp_path / "take.wav", gesture().view(np.float32), 2000)
    np.save(tmp_path / "take.npy", gesture())
    path = tmp_path / f"take{suffix}"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(RecordingError, match=f"take{suffix}: .*({cause})"):
        features(path)
