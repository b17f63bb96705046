import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gestkit.errors import RecordingError
from gestkit.sources import is_take, open_source
from gestkit.sources.radar import lines
from gestkit.types import Hints

COUNTS = np.random.default_rng(0).integers(100, 4096, (300, 2))
IQ = COUNTS @ [[1], [1j]]
VOLTS = IQ / 4000 - (0.5 + 0.5j)


def rows(template, values=COUNTS):
    """`template` for each row: n is its index, t its time at 2 kHz, i and q counts, and x and y volts."""
    return "".join(
        template.format(
            n=n, t=n / 2000, minutes=n / 120_000, ms=n / 2, us=500 * n, i=i, q=q, x=i / 4000 - 0.5, y=q / 4000 - 0.5
        )
        + "\n"
        for n, (i, q) in enumerate(values)
    )


def read(folder, text, encoding="utf_8", **hints):
    (path := folder / "take.csv").write_bytes(text.encode(encoding))
    source = open_source(path, Hints(**hints))
    return source.signal, np.concatenate([chunk.data for chunk in source.chunks()])


def commas(text):
    return text.replace(".", ",")


STATED = {
    "plain": ("time,I,Q\n" + rows("{t},{i},{q}"), IQ),
    "no heading": (rows("{t} {i}   {q}"), IQ),
    "milliseconds and an index": ("#,Time [ms],CH1,CH2\n" + rows("{n},{ms},{i},{q}"), IQ),
    "microseconds last": ("a\tb\tT_US\n" + rows("{i}\t{q}\t{us}"), IQ),
    "Q first, among others": ("t;Q;level;I\n" + rows("{t};{q};7;{i}"), IQ),
    "German": ("Messung 3\n\nZeit;Kanal A;Kanal B\n(µs);(V);(V)\n\n" + commas(rows("{us};{x:.5f};{y:.5f}")), VOLTS),
    "quoted decimal commas": ('"t","I","Q"\n' + commas(rows('"{t}","{x:.5f}","{y:.5f}"')), VOLTS),
    "a unit for each channel": ("Time,A,B\n(s),(V),(mV)\n" + rows("{t},{i},{q}000"), IQ),
    "empty rows": ("time;I;Q\n;;\n" + rows("{t};{i};{q}\n;;\n"), IQ),
    "Keysight": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{t:+.6E},{x:+.6E},{y:+.6E}"), VOLTS),
    "Rigol": ("X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-6.0e-03,5.0e-04\n" + rows("{n},{x},{y},"), VOLTS),
    "Tektronix": (rows(",,,{t},{i},").replace(",,,", "Record Length,300,,", 1), IQ.real),
    "settings above": ("Scale,0.5,0.5\nOffset,10,10\nTIME,CH1,CH2\n" + rows("{t},{i},{q}"), IQ),
    "MATLAB with its times": (rows("{t}+0i,{x:.5f}{y:+.5f}i"), VOLTS),
    "a rate above": ("# Sample rate: 2 kHz\n" + rows("{i},{q}"), IQ),
    "a time of day": (rows("12:59:0{t:.4f} -> I:{i} Q:{q}"), IQ),
    "a date": ("when,I,Q\n" + rows("2024-03-01 12:59:0{t:.4f},{i},{q}"), IQ),
    "a time zone": (rows("2024-03-01T12:59:0{t:.4f}-05:00,{i},{q}"), IQ),
    "a terminal's times": (rows("[2024-03-01 12:59:0{t:.4f}] {i},{q}"), IQ),
    "minutes": ("Time (min),A,B\n" + rows("{minutes:.12f},{i},{q}"), IQ),
    "units of any kind": ("t,Q,I,level,heat\ns,ADC,ADC,dB,C\n" + rows("{t},{q},{i},{x},{y}"), IQ),
    "a unit for time alone": ("time,dataQ,dataI\n(ms),,\n" + rows("{ms},{q},{i}"), IQ),
    "a cut-off row": ("time,I,Q\n" + rows("{t},{i},{q}") + "0.15,512", IQ),
    "a cut-off number": ("time,I,Q\n" + rows("{t},{i},{q}") + "0.15,512,4", IQ),
    "no last line break": ("time,I,Q\n" + rows("{t},{i},{q}").strip(), IQ),
}
UNSTATED = {
    "a semicolon after each row": (rows("{i},{q};"), IQ),
    "a tab after each row": (rows("{i},{q}\t"), IQ),
    "whole seconds": ("time,Quadrature,In-phase\n" + rows("12:59:58,{q},{i}"), IQ),
    "whole seconds in a log": (rows("12:59:58 -> {i},{q}"), IQ),
    "a column called fs": ("I,Q,fs\n" + rows("{i},{q},777"), IQ),
    "a rate that could be 100": ("Sample rate: 100,000 Hz\n" + rows("{i},{q}"), IQ),
    "counts": (rows("{i},{q}"), IQ),
    "pandas": (",0,1\n" + rows("{n},{i},{q}"), IQ),
    "pandas without its index": ("0,1\n" + rows("{i},{q}"), IQ),
    "a serial port opened in mid-line": ("98\nRadar ready\n" + rows("{i}, {q}"), IQ),
    "labels": (rows("Q={q}, I={i}"), IQ),
    "tuples": (rows("({i}, {q})"), IQ),
    "one column": (rows("{x:.5f}"), VOLTS.real),
    "one column with decimal commas": (commas(rows("{x:.5f}")), VOLTS.real),
    "MATLAB": (rows("{x:.5f}{y:+.5f}i"), VOLTS),
    "MATLAB's display": (rows("   {x:.5f} + {y:.5f}i").replace("+ -", "- "), VOLTS),
    "NumPy": (rows(" ({x:.8e}{y:+.8e}j)"), VOLTS),
    "a short row for each channel": ("\n".join(",".join(map(str, row)) for row in COUNTS.T), IQ),
    "a row vector": (rows("{x:.5f}{y:+.5f}i").strip().replace("\n", ","), VOLTS),
}


@pytest.mark.parametrize("name", [*STATED, *UNSTATED])
def test_tables_as_people_save_them(tmp_path, name, notes):
    text, expected = (STATED | UNSTATED)[name]
    signal, samples = read(tmp_path, text, rate=777)
    assert signal.rate == (2000 if name in STATED else 777)
    np.testing.assert_allclose(samples, expected, atol=1e-5)
    assert is_take(tmp_path / "take.csv")
    assert not notes.text


@given(
    delimiter=st.sampled_from([";", "\t", " ", "; "]),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf_8", "utf_8_sig", "utf_16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    title=st.sampled_from(["", "Café 24.125 GHz, take 2\n", "\n\nRadar\n\n"]),
    case=st.sampled_from([str.upper, str.lower]),
    block=st.integers(900, 9000),
)
def test_how_a_table_is_saved_and_read_changes_nothing(
    tmp_path_factory, delimiter, mark, encoding, ending, title, case, block
):
    text = case("t_ms|Q|I\n" + rows("{ms}|{y:.5e}|{x:.5f}")).replace(".", mark).replace("|", delimiter)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines.blocks, "__defaults__", (block,))
        signal, samples = read(tmp_path_factory.mktemp("table"), (title + text).replace("\n", ending), encoding)
    assert signal.rate == 2000
    np.testing.assert_allclose(samples, VOLTS, atol=1e-5)


@pytest.mark.parametrize(
    ("text", "channels", "expected"),
    [
        (rows("{t},{q},{i}"), "Q,I", IQ),
        (rows("{us},{i},5,{q}"), "us,I,_,Q", IQ),
        (rows("{t},{q},9,{i}"), "4,2", IQ),
        ("Time,Channel A,Channel B,C\n" + rows("{t},{q},{i},1"), "channel b, Channel A", IQ),
        (rows("{t},{i},{q},{q},{i}"), "I2,Q2,Q1,I1", IQ[:, [0, 0]]),
        (rows("{t},{q},{i},{q},{i}"), "q,i", IQ[:, [0, 0]]),
        (rows("{t},{q},{i}"), "_,I", IQ.real),
    ],
    ids=range(7),
)
def test_channels_say_what_the_columns_are(tmp_path, text, channels, expected):
    signal, samples = read(tmp_path, text, channels=channels)
    assert signal.rate == 2000
    np.testing.assert_array_equal(samples, expected)


@pytest.mark.parametrize(
    ("text", "hints", "cause"),
    [
        (rows("{i},{q}"), {}, "does not say its sample rate. Give it with --rate"),
        (rows("{us},{i},{q}"), {"radar_rate": 1000}, "steps by 500, and does not say in what unit.*--rate"),
        (rows("{t},{i},{q},{i}"), {}, "3 channels.*--channels"),
        (rows("{t},{i},{q}"), {"channels": "I,I"}, "--channels I,I does not fit its 3 columns"),
        ("time,I,Q\n" + 2 * rows("{t},{i},{q}"), {}, "time column that goes back"),
        (commas(rows("{t:.4f},{x:.5f}")), {}, "commas both in numbers and between them"),
        (rows("{i:,};{q:,}"), {"rate": 2000}, "decimals or for thousands"),
        (rows("{i},{q}", COUNTS[:20]), {"rate": 2000}, "two columns, or one with decimal commas"),
        (rows("{t},{i},{q}") + rows("{i},{q}", COUNTS[:20]), {}, "line 301 is not a row of 3 numbers"),
        (rows("{t},{i},{q}") + "0.15,nan,1\n", {}, "non-finite"),
        (rows("{t} s,{i},{q}"), {"rate": 2000}, "cells such as '[0-9.]+ s'"),
        (rows("{t},{i},({q})"), {}, "cells such as '.[0-9]+.'"),
        (rows("{t};{i:_};{q}").replace("_", "\xa0"), {}, "cells such as '[0-9].xa0[0-9]+'"),
        ("Volts\n" + rows("2,{i}"), {"rate": 2000}, "two columns, or one with decimal commas"),
        (rows(">I:{i}\n>Q:{q}"), {"rate": 2000}, "[IQ] and [IQ] on lines of their own"),
        (rows("I,{i}\nQ,{q}"), {"rate": 2000}, "[IQ] and [IQ] on lines of their own"),
        (rows("12:59:58,{i},{q}"), {}, "hardly moves. Give the rate with --rate"),
        ("Recorded in room 12.\nMind the 2 cables.\n", {}, "not a table of samples"),
    ],
    ids=range(18),
)
def test_an_ambiguous_table_is_refused_with_the_cause(tmp_path, text, hints, cause):
    with pytest.raises(RecordingError, match=f"take.csv: .*{cause}"):
        read(tmp_path, text, **hints)


@pytest.mark.parametrize("line", ["512,4513,498", "#DIV/0!,498"])
def test_a_garbled_line_is_left_out_and_named(tmp_path, notes, line):
    text = "\n\nI,Q\n" + rows("{i},{q}", COUNTS[:100]) + f"{line}\n" + rows("{i},{q}", COUNTS[100:])
    np.testing.assert_array_equal(read(tmp_path, text, rate=2000)[1], IQ)
    assert notes.text.count(f"line 104 is not a row of 2 numbers: {line!r}") == 1


def test_a_spoilt_first_row_does_not_hide_the_heading(tmp_path, notes):
    np.testing.assert_array_equal(read(tmp_path, "Q,I\n512,N/A\n" + rows("{q},{i}"), rate=2000)[1], IQ)
    assert "'512,N/A', above its first whole row, is left out" in notes.text


@pytest.mark.parametrize("mark", ["∞", "Infinity"])
def test_samples_over_an_oscilloscopes_range_are_clipped(tmp_path, notes, mark):
    cells = [{3: mark, -3: f"-{mark}"}.get(value, value) for value in [0, 1, 2, 3, 3, 1, -2, -3] * 30]
    text = "Time\tChannel A\n(ms)\t(V)\n\n" + "".join(f"{n / 2}\t{cell}\n" for n, cell in enumerate(cells))
    assert read(tmp_path, text)[1][:, 0].tolist() == [0, 1, 2, 2, 2, 1, -2, -2] * 30
    assert "over the oscilloscope's range" in notes.text


def test_the_models_rate_is_never_assumed_in_silence(tmp_path, notes):
    assert read(tmp_path, rows("{i},{q}"), radar_rate=1000)[0].rate == 1000
    assert "the model's 1000 a second is assumed. Give --rate" in notes.text


def test_a_jump_in_time_is_a_gap_and_rounding_is_not(tmp_path):
    times = np.arange(300) / 0.7 + np.repeat([0, 500], 150)
    np.savetxt(tmp_path / "take.txt", np.column_stack([times, COUNTS]), "%d", header="millis I Q")
    source = open_source(tmp_path / "take.txt", Hints())
    assert source.signal.rate == pytest.approx(700, rel=0.005)
    assert [(chunk.time, len(chunk.data)) for chunk in source.chunks()] == [(0, 150), (0.714, 150)]


@pytest.mark.parametrize(("batch", "parsing"), [(25, 2e-5), (50, 2e-5), (70, 0)])
def test_times_stamped_on_batches_as_they_arrive_give_the_true_rate(tmp_path, batch, parsing):
    delays = np.random.default_rng(0).uniform(0.5, 1.5, (8, batch)).cumsum(1) * parsing
    times = (1.7e9 + np.arange(8)[:, None] * batch / 2000 + delays).ravel()[10:]
    table = np.column_stack([times, np.resize(COUNTS, (len(times), 2))])
    np.savetxt(tmp_path / "take.txt", table, "%.6f", header="timestamp I Q")
    source = open_source(tmp_path / "take.txt", Hints())
    assert source.signal.rate == pytest.approx(2000, rel=0.005)
    assert len(list(source.chunks())) == 1


def test_short_bursts_with_rounded_times_are_not_batches(tmp_path):
    times = np.arange(300) / 2300 + np.arange(300) // 50 * 0.1
    np.savetxt(tmp_path / "take.txt", np.column_stack([times, COUNTS]), "%.4f")
    source = open_source(tmp_path / "take.txt", Hints())
    assert source.signal.rate == pytest.approx(2300, rel=0.005)
    assert [len(chunk.data) for chunk in source.chunks()] == [50] * 6


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Recorded on 3 May with 2 people.\n" * 30,
        rows("take {n} was good"),
        "path,label,start,end\n" + rows("a.wav,tap,{i},{q}"),
        "Title\nlabel;start;end;path\n" + rows("tap;{i};{q};a{n}.wav"),
        rows("1CM1_4_R_#{n},D0X,1,{i},{q},17"),
        "frame,time\n" + rows("{n},{t}"),
        "2024\n12\n",
        rows("setting{n}: {i}"),
    ],
    ids=range(9),
)
def test_notes_and_listings_are_not_takes(tmp_path, text):
    (tmp_path / "notes.txt").write_text(text)
    assert not is_take(tmp_path / "notes.txt")


@pytest.mark.parametrize(("columns", "expected"), [(COUNTS, IQ), (COUNTS[:, :1], IQ.real)])
def test_a_saved_array_may_begin_with_its_times(tmp_path, columns, expected):
    np.save(path := tmp_path / "take.npy", np.column_stack([np.arange(300) / 2000, columns]))
    source = open_source(path, Hints())
    assert source.signal.rate == 2000
    np.testing.assert_array_equal(next(source.chunks()).data, expected)
