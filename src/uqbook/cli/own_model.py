"""`uqbook measure`, and the options that it shares with `uqbook report`."""

import csv
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from uqbook.files.locations import Location
    from uqbook.files.predictions import ModelOutputs

_LAYOUT = "Layout of the files"

Files = Annotated[
    list[str],
    Argument(
        metavar="FILE...",
        show_default=False,
        help="One array of (inputs, samples, classes), or one file of (inputs, classes) for each member: "
        ".npy, .npz, .pt, .safetensors or CSV. FILE:NAME picks an array out of an archive.",
    ),
]
Logits = Annotated[bool, Option("--logits", help="The files hold logits or log-probabilities.")]
Probs = Annotated[bool, Option("--probs", help="The files hold probabilities.")]
RuleName = Annotated[str, Option(help="log, brier, spherical, zero-one, or renyi:ORDER.")]
Smoothing = Annotated[float, Option(help="Mix in this share of the uniform distribution, so that nothing is infinite.")]
SampleAxis = Annotated[int | None, Option(help="The samples' axis in a stacked array.", rich_help_panel=_LAYOUT)]
ClassAxis = Annotated[int | None, Option(help="The classes' axis, if not the last.", rich_help_panel=_LAYOUT)]
Header = Annotated[bool | None, Option(help="Whether CSV predictions start with a header.", rich_help_panel=_LAYOUT)]
Index = Annotated[bool | None, Option(help="Whether their first column is an index.", rich_help_panel=_LAYOUT)]
Columns = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="The classes' columns, as cat,dog or 'logit_*'.", rich_help_panel=_LAYOUT),
]
SkipColumns = Annotated[
    list[str] | None, Option(metavar="NAMES", help="Columns that are no classes.", rich_help_panel=_LAYOUT)
]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The inputs' ids.", rich_help_panel=_LAYOUT)]


def measure(
    files: Files,
    logits: Logits = False,
    probs: Probs = False,
    measures: Annotated[
        list[str] | None,
        Option("--measure", "-m", help='Only this measure, such as "EU(C2)" or mutual_information. May be repeated.'),
    ] = None,
    rule: RuleName = "log",
    smoothing: Smoothing = 0.0,
    classes: Annotated[str | None, Option(metavar="FILE", help="Class names; adds the predicted class.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write here, not to standard output.")] = None,
    sample_axis: SampleAxis = None,
    class_axis: ClassAxis = None,
    header: Header = None,
    index: Index = None,
    columns: Columns = None,
    skip_columns: SkipColumns = None,
    id_column: IdColumn = None,
) -> None:
    """Print one CSV row of uncertainty measures for each input."""
    from uqbook.files.locations import expand, locate
    from uqbook.files.names import read_names
    from uqbook.files.output import check_destination, whole_output
    from uqbook.files.rows import measure_rows

    read = _reader(logits, probs, sample_axis, class_axis, header, index, columns, skip_columns, id_column)
    members = [member for file in files for member in expand(file)]
    names_file = None if classes is None else locate(classes, ".json")
    if out is not None:
        check_destination(out, [file.path for file in (*members, names_file) if file])
    predictions = read(members)
    names = None if names_file is None else read_names(names_file, predictions.classes)
    predictions = predictions.in_order(names or [])
    if doubt := predictions.doubt():
        warnings.warn(doubt, stacklevel=1)
    if predictions.samples == 1:
        warnings.warn(f"{members[0]} was read as one member, so every EU is 0.", stacklevel=1)
    wanted = [name.strip() for group in measures or () for name in group.split(",")]
    with whole_output(out) as stream:
        csv.writer(stream, lineterminator="\n").writerows(
            measure_rows(predictions, wanted, names, rule=_rule(rule), smoothing=smoothing)
        )


def _reader(
    logits: bool, probs: bool, sample_axis: int | None, class_axis: int | None, *layout: Any
) -> Callable[[list["Location"]], "ModelOutputs"]:
    """`layout` has the options for text tables, in the order of `Layout`."""
    from uqbook.files.matrices import Layout
    from uqbook.files.predictions import read_predictions

    if logits == probs:
        raise ValueError("Say what the files hold, with exactly one of --logits and --probs.")
    return partial(
        read_predictions, probs=probs, sample_axis=sample_axis, class_axis=class_axis, layout=Layout(*layout)
    )


def _rule(text: str) -> Any:
    from uqbook.measures.rules import RULES, Renyi

    name, _, order = text.lower().partition(":")
    if name in RULES and not order:
        return name
    if name == "renyi" and (order == "inf" or order.replace(".", "", 1).isdecimal()):
        return Renyi(float(order))
    raise ValueError(f"Unknown rule {text!r}. Choose {', '.join(RULES)}, or renyi:ORDER such as renyi:2.")
