"""The tables of both papers. A study is one declaration, and one entry in `STUDIES`."""

from dataclasses import replace

from gestkit.networks.gestformer import ABLATIONS
from gestkit.studies.study import Claim, Row, Study


def _published(columns: str, lines: dict[str, str]) -> dict[str, dict[str, str]]:
    """From lines as a paper prints them, with | between cells and nothing for a gap."""
    return {
        name: {column: cell for column, cell in zip(columns.split("|"), cells.split("|"), strict=True) if cell}
        for name, cells in lines.items()
    }


def _radar(name: str, title: str, rows: list[Row], claims: list[Claim], columns: str, figures: list[str]) -> Study:
    """Section III-A: an 80/20 split, five folds of the training part, and five runs."""
    published = _published(columns, dict(zip((row.name for row in rows), figures, strict=True)))
    return Study(name, title, rows, claims, ["radar"], "paper", 5, random_share=0.2, folds=5, published=published)


_SIZES = [
    Row(f"patch {patch}, width {width}", "radar-vit", {"patch": None if patch == 4 else patch, "width": width})
    for patch in (2, 4)
    for width in (16, 32, 64)
]
RADAR_2 = _radar(
    "radar-table-2",
    "radar-vit by patch size and width",
    _SIZES,
    [Claim("The paper's choice", _SIZES[3].name, row.name) for row in _SIZES if row is not _SIZES[3]],
    "parameters|accuracy|F1",
    [
        "1,374,942|95.2 ± 0.55|95.1",
        "2,213,326|95.8 ± 0.65|95.8",
        "3,982,254|94.9 ± 0.70|94.7",
        "796,830|98.3 ± 0.50|98.4",
        "1,057,102|97.7 ± 0.58|97.5",
        "1,669,806|95.6 ± 0.39|95.5",
    ],
)

_DEPTHS = [Row(f"depth {depth}", "radar-vit", {"depth": depth}) for depth in range(1, 7)]
RADAR_3 = _radar(
    "radar-table-3",
    "radar-vit by the number of transformer layers",
    _DEPTHS,
    [Claim("The paper's choice", "depth 3", row.name) for row in _DEPTHS if row.name != "depth 3"],
    "parameters|accuracy|F1",
    [
        "785,950|96.0 ± 0.75|96.1",
        "791,390|94.5 ± 0.79|94.3",
        "796,830|98.3 ± 0.50|98.4",
        "802,270|97.5 ± 0.53|97.4",
        "807,710|97.3 ± 0.75|97.5",
        "813,150|96.9 ± 0.67|96.9",
    ],
)

RADAR_4 = _radar(
    "radar-table-4",
    "radar-vit's encoder, decoder and attention",
    [
        Row("encoder", "radar-vit", {"decoder": False, "attention": False}),
        Row("encoder + decoder", "radar-vit", {"attention": False}),
        Row("attention", "radar-vit", {"encoder": False, "decoder": False}),
        Row("encoder + attention", "radar-vit", {"decoder": False}),
        Row("all three", "radar-vit"),
    ],
    [
        Claim("Decoder", "all three", "encoder + attention"),
        Claim("Decoder", "encoder + decoder", "encoder"),
        Claim("Attention", "all three", "encoder + decoder"),
        Claim("Encoder", "encoder + attention", "attention"),
        Claim("Decoder and attention", "all three", "encoder"),
    ],
    "accuracy|F1",
    ["96.7 ± 0.41|96.7", "96.7 ± 0.59|96.6", "91.9 ± 0.73|91.8", "96.0 ± 0.67|95.9", "98.3 ± 0.50|98.4"],
)

_BASELINES = [
    Row("small CNN", "radar-cnn"),
    Row("frozen ResNet-50", "radar-probe", {"backbone": "resnet50.a1_in1k"}, cached=True),
    Row("frozen VGG-16", "radar-probe", {"backbone": "vgg16.tv_in1k"}, cached=True),
]
RADAR_5 = replace(
    _radar(
        "radar-table-5",
        "radar-vit against a small CNN, and frozen ResNet-50 and VGG-16",
        [*_BASELINES, Row("radar-vit", "radar-vit")],
        [Claim("radar-vit", "radar-vit", row.name) for row in _BASELINES],
        "accuracy|precision|recall|F1|ms",
        [
            "95.1 ± 0.54|95.0|95.1|95.1|35",
            "92.1 ± 0.62|92.0|92.1|92.0|130",
            "95.0 ± 0.61|94.8|94.7|94.7|170",
            "98.3 ± 0.50|98.4|98.4|98.4|96",
        ],
    ),
    timed=True,
    notes=["The small CNN is an approximation: the paper gives only its size, 7,676 parameters."],
)

_BOTH = [Row("Transformer", "gestformer", {"variant": "transformer"}), Row("GestFormer", "gestformer")]
_TABLE_1 = {  # The transformer on NVGesture and on Briareo, and GestFormer on both.
    "color": ("76.50|90.60", "75.41|94.44"),
    "depth": ("83.00|92.40", "80.21|96.18"),
    "ir": ("64.70|95.10", "63.54|98.13"),
    "normals": ("82.40|95.80", "81.66|97.22"),
    "flow": ("72.00|", "72.61|96.57"),
    "color+depth": ("84.60|94.10", "82.57|96.78"),
    "color+ir": ("79.00|95.50", "77.19|95.87"),
    "depth+ir": ("81.70|95.10", "79.88|96.57"),
    "color+normals": ("84.60|96.50", "82.75|97.44"),
    "depth+normals": ("87.30|96.20", "82.78|96.33"),
    "ir+normals": ("83.60|97.20", "82.18|97.57"),
    "color+depth+ir": ("85.30|95.10", "84.24|96.78"),
    "color+depth+normals": ("86.10|95.80", "83.81|97.42"),
    "color+ir+normals": ("85.30|96.90", "83.40|96.88"),
    "depth+ir+normals": ("87.10|97.20", "83.61|96.79"),
    "color+depth+ir+normals": ("87.60|96.20", "85.62|96.33"),
    "color+depth+normals+flow": ("|", "85.85|96.79"),
    "depth+ir+normals+flow": ("|", "85.96|96.79"),
    "color+depth+ir+normals+flow": ("|", "85.85|96.88"),
}
GESTFORMER_1 = Study(
    "gestformer-table-1",
    "Every combination of modalities, against the transformer (also our rows of Tables 2 to 4)",
    _BOTH,
    [Claim("Pooling in place of attention", "GestFormer", "Transformer")],
    ["color", "depth", "ir", "normals", "flow"],
    "paper",
    seeds=1,
    published=_published(
        "accuracy, NVGesture|accuracy, Briareo",
        {f"{row.name}: {fused}": pair[i] for fused, pair in _TABLE_1.items() for i, row in enumerate(_BOTH)},
    ),
)

_TABLE_5 = "76.04", "76.67", "77.29", "78.95", "79.12", "79.58", "79.97", "80.21"
GESTFORMER_5 = Study(
    "gestformer-table-5",
    "BL1 to BL8, and the released code's block",
    [
        *(Row(name, "gestformer", options.model_dump(exclude_defaults=True)) for name, options in ABLATIONS.items()),
        Row("BL8 as coded", "gestformer", {"variant": "code"}),
    ],
    [
        Claim("Multiscale pooling", "BL2", "BL1"),
        Claim("Multiscale pooling", "BL7", "BL6"),
        Claim("Embedding", "BL3", "BL1"),
        Claim("Wavelet", "BL4", "BL1"),
        Claim("Wavelet", "BL6", "BL3"),
        Claim("Gate", "BL5", "BL1"),
        Claim("Gate", "BL8", "BL7"),
        Claim("All four", "BL8", "BL1"),
        Claim("The released code's block", "BL8 as coded", "BL8"),
    ],
    ["depth"],
    "paper",
    seeds=1,
    published=_published("accuracy, NVGesture", dict(zip(ABLATIONS, _TABLE_5, strict=True))),
)

GESTFORMER_6 = Study(
    "gestformer-table-6",
    "Parameters and MACs, which need no data",
    _BOTH,
    window=(40, 200, 200, 1),
    classes=25,
    published=_published("parameters|GMACs", {"Transformer": "24,300,000|62.92", "GestFormer": "24,080,000|60.40"}),
    notes=["MACs are counted by PyTorch's FlopCounterMode, and the paper's by fvcore."],
)

STUDIES = {
    study.name: study for study in (RADAR_2, RADAR_3, RADAR_4, RADAR_5, GESTFORMER_1, GESTFORMER_5, GESTFORMER_6)
}
