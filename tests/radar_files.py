"""Point targets, from first principles, written as each vendor's software writes them."""

import io
import json
import struct
import tarfile
from dataclasses import dataclass

import h5py
import numpy as np
import scipy.io

LIGHT = 299_792_458.0


@dataclass(frozen=True)
class Target:
    speed: float = 0.6
    """Metres a second, towards the radar."""
    degrees: float = 20.0
    distance: float = 0.7

    def paths(self, times, antennas, wavelength):
        """(..., antennas): metres there and back, for antennas half a wavelength apart."""
        aside = np.arange(antennas) * wavelength / 2 * np.sin(np.radians(self.degrees))
        return 2 * (self.distance - self.speed * times)[..., None] + aside


WALL = Target(0, -10, 0.45)


def noise(shape, size):
    return np.random.default_rng(0).normal(0, size, (*shape, 2)).view(complex)[..., 0]


def carrier(target, times, antennas=2, hertz=24e9):
    """A continuous wave's baseband, (..., antennas)."""
    echo = np.exp(-2j * np.pi * target.paths(times, antennas, LIGHT / hertz) * hertz / LIGHT)
    return 0.1 * echo + (0.2 - 0.1j) + noise(echo.shape, 1e-3)


def beats(targets, times, antennas, sweep):
    """FMCW's mixer output, (..., antennas, samples), for the frequencies `sweep` at which a chirp is sampled."""
    total = 0
    for target, strength in zip([WALL, *targets], [3] + [1] * len(targets), strict=True):
        paths = target.paths(times, antennas, LIGHT / sweep.mean())
        total = total + strength * np.exp(2j * np.pi * paths[..., None] * sweep / LIGHT)
    return total + noise(total.shape, 0.02)


def chirp_times(frames, period, chirps, spacing):
    return np.asarray(frames)[:, None] * period + np.arange(chirps) * spacing


def bgt60(folder, targets, frames=range(6), period=0.077, names=("start", "end"), band=(58e9, 63e9)):
    shape = {
        "rx_antennas": [1, 2, 3],
        "num_chirps_per_frame": 32,
        "num_samples_per_chirp": 128,
        "sample_rate_Hz": 2_000_000,
        "chirp_repetition_time_s": 0.00059,
        "frame_repetition_time_s": period,
        "mimo_mode": "off",
        **{f"{name}_frequency_Hz": hertz for name, hertz in zip(names, band, strict=True)},
    }
    (sensor := folder / "RadarIfxAvian_00").mkdir(parents=True)
    (sensor / "config.json").write_text(json.dumps({"device_config": {"fmcw_single_shape": shape}}, indent=4))
    (folder / "meta.json").write_text("{}")
    values = beats(targets, chirp_times(frames, period, 32, 0.00059), 3, np.linspace(*band, 128, endpoint=False))
    np.save(sensor / "radar.npy", (2048 + 300 * values.real).round().astype(np.uint16).swapaxes(1, 2))
    return folder


def dca1000(path, target, frames=5, *, lanes=2, swap=1, transmitters=1, receivers=4, bits=16, real=False, samples=64):
    chirps = "".join(f"chirpCfg {k} {k} 0 0 0 0 0 {1 << k}\n" for k in range(transmitters))
    path.with_suffix(".cfg").write_text(
        f"% Created for SDK ver:03.06\nsensorStop\ndfeDataOutputMode 1\nchannelCfg {2**receivers - 1} 7 0\n"
        f"adcCfg {bits // 2 - 6} {int(not real)}\n"
        f"adcbufCfg {'-1 ' * (lanes == 2)}{int(real)} {swap} {int(lanes == 2)} 1\n"
        f"profileCfg 0 77 140 7 60.0 0 0 60 1 {samples} {20 * samples} 0 0 30\n{chirps}"
        f"frameCfg 0 {transmitters - 1} 32 0 50 1 0\nlvdsStreamCfg -1 0 1 0\nsensorStart\n"
    )
    sweep = 77e9 + 60e12 * np.arange(samples) / (20e3 * samples)
    times = chirp_times(range(frames), 0.05, 32 * transmitters, 200e-6)
    everyone = 300 * beats([target], times, receivers * transmitters, sweep)
    with path.open("wb") as file:
        for index, chirp in enumerate(everyone.reshape(-1, transmitters, receivers, samples)):
            heard = chirp[index % transmitters]
            heard = heard.reshape(-1, 2) if lanes == 2 else np.pad(heard, [(0, 4 - receivers), (0, 0)]).T
            parts = [heard.real] if real else [heard.imag, heard.real] if swap else [heard.real, heard.imag]
            file.write((np.hstack(parts).round().astype(int) % 2**bits).astype("<u2").tobytes())
    return path


def infineon(path, target, frames=range(4), *, fmcw=False, form=1, interleaved=0):
    chirps, samples, period = (16, 64, 0.1) if fmcw else (1, 256, 0.148)
    if fmcw:
        sweep = np.linspace(24.025e9, 24.225e9, samples, endpoint=False)
        values = 0.1 * beats([target], chirp_times(frames, period, chirps, 5e-4), 2, sweep) + (0.5 + 0.5j)
    else:
        values = carrier(target, chirp_times(frames, period, samples, 5e-4)).swapaxes(1, 2)[:, None] + 0.3j
    header = {
        "Num_Tx_Antennas": 1,
        "Num_Rx_Antennas": 2,
        "Mask_Tx_Antennas": 1,
        "Mask_Rx_Antennas": 3,
        "Are_Rx_Antennas_Interleaved": interleaved,
        "Modulation_Type_Enum": int(fmcw),
        "Chirp_Shape_Enum": 0,
        "Lower_RF_Frequency_kHz": 24025000,
        "Upper_RF_Frequency_kHz": 24225000,
        "Sampling_Frequency_kHz": samples / 0.3 if fmcw else 2,
        "ADC_Resolution_Bits": 12,
        "Are_ADC_Samples_Normalized": 1,
        "Data_Format_Enum": form,
        "Chirps_per_Frame": chirps,
        "Samples_per_Chirp": samples,
        "Samples_per_Frame": 4 * chirps * samples,
        "Chirp_Time_sec": 3e-4 * fmcw,
        "Pulse_Repetition_Time_sec": 5e-4 * fmcw,
        "Frame_Period_sec": period,
    }
    flat = np.empty((*values.shape[:2], 2 * samples * (2 if form else 1)))
    for antenna, part, sample in np.ndindex(2, 2 if form else 1, samples):
        place = [
            [
                antenna * samples + sample,
                (2 * antenna + part) * samples + sample,
                2 * (antenna * samples + sample) + part,
            ],
            [2 * sample + antenna, 2 * (part * samples + sample) + antenna, 2 * (2 * sample + antenna) + part],
        ][interleaved][form]
        flat[..., place] = (values.imag if part else values.real)[:, :, antenna, sample]
    numbered = zip(np.add(frames, 7119), flat, strict=True)
    if path.suffix == ".bin":
        opening = struct.pack(">4sfi7i3f6i3f", b"IFRB", 1, 76, *header.values())
        path.write_bytes(opening + b"".join(struct.pack(">i", n) + v.astype(">f4").tobytes() for n, v in numbered))
    else:
        text = "IFRT\n### Header must not be changed.\n" + "".join(f"# {k} = {v}\n" for k, v in header.items()) + "\n"
        blocks = (f"# Frame_Number = {n}\n" + "".join(f"{x:.7f}\n" for x in v.ravel()) for n, v in numbered)
        path.write_text(text + "".join(blocks))
    return path


def acconeer(path, target, frames=range(20), *, newer=False, sweeps=16):
    """The A121's phase grows with range, and its six points here are 0.1 m apart."""
    times = chirp_times(frames, 0.02, sweeps, 1e-3)
    distance = target.distance - target.speed * times[..., None]
    pulse = np.exp(-(((distance - np.linspace(0.3, 0.8, 6)) / 0.1) ** 2) + 4j * np.pi * distance * 60.5e9 / LIGHT)
    values = 2000 * pulse + 3000 + noise(pulse.shape, 20)
    sensor = {"sweep_rate": None if newer else 1000.0, "frame_rate": 50.0, "sweeps_per_frame": sweeps}
    ticks = 1000 if newer else 1_000_000
    with h5py.File(path, "w") as file:
        file["server_info"] = json.dumps({"ticks_per_second": ticks})
        session = file.create_group("sessions/session_0" if newer else "session")
        if newer:
            file["session"] = h5py.SoftLink("/sessions/session_0")
        session["session_config"] = json.dumps({"groups": [{"1": sensor}], "update_rate": None})
        session["group_0/entry_0/metadata"] = json.dumps({"max_sweep_rate": 1000.0 if newer else 11509.25})
        session["group_0/entry_0/result/tick"] = ((1169 + times[:, 0]) * ticks).round().astype(np.int64)
        session["group_0/entry_0/result/frame"] = paired(values, "<i2")
    return path


def paired(values, dtype):
    return np.rec.fromarrays([values.real, values.imag], [("real", dtype), ("imag", dtype)])


def mat(path, variables, version="7"):
    if version != "7.3":
        scipy.io.savemat(path, variables, do_compression=version == "7")
        return path
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            value = np.atleast_2d(value).T
            file[name] = paired(value, "<f8") if np.iscomplexobj(value) else value
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


def sigmf(path, samples, rate=2000, datatype="cf32_le", captures=(), annotations=(), **fields):
    """`path` ends in .sigmf-meta, or in .sigmf for an archive."""
    bits, _, order = datatype[2:].partition("_")
    dtype = np.dtype(f"{'>' if order == 'be' else '<'}{datatype[1]}{int(bits) // 8}")
    values = np.ascontiguousarray(samples, complex).view(float)
    if dtype.kind != "f":
        values = (values + (dtype.kind == "u")) * (2 ** (int(bits) - 1) - 1)
    fields = {"datatype": datatype, "sample_rate": rate, "num_channels": samples.shape[1], "version": "1.2.0", **fields}

    def core(entry):
        return {f"core:{key}": value for key, value in entry.items() if value is not None}

    meta = {"global": core(fields), "captures": [*map(core, captures)], "annotations": [*map(core, annotations)]}
    files = {".sigmf-meta": json.dumps(meta).encode(), ".sigmf-data": values.astype(dtype).tobytes()}
    if path.suffix != ".sigmf":
        for suffix, content in files.items():
            path.with_suffix(suffix).write_bytes(content)
        return path
    with tarfile.open(path, "w") as archive:
        for suffix, content in files.items():
            member = tarfile.TarInfo(f"take/take{suffix}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def csv(path, samples, rate=2000):
    columns = np.column_stack([np.arange(len(samples)) / rate, np.ascontiguousarray(samples, complex).view(float)])
    names = ["Time (s)", *(f"{part}{k + 1}" for k in range(samples.shape[1]) for part in "IQ")]
    np.savetxt(path, columns, "%.6f", ",", header=",".join(names), comments="")
    return path
