"""`uqbook report`: saved predictions in, one page out."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from uqbook.cli.own_model import (
    ClassAxis,
    Columns,
    Files,
    Header,
    IdColumn,
    Index,
    Logits,
    Probs,
    RuleName,
    SampleAxis,
    SkipColumns,
    Smoothing,
    _reader,
    _rule,
)

if TYPE_CHECKING:
    from uqbook.files.locations import Location
    from uqbook.files.predictions import ModelOutputs

_POSITIONS = "Tokens and pixels"


def report(
    files: Files,
    out: Annotated[Path, Option(metavar="PAGE", help="The HTML file to write.")],
    logits: Logits = False,
    probs: Probs = False,
    labels: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="The true class of each input. FILE:NAME picks a column. Without it, only OOD detection is judged.",
        ),
    ] = None,
    ood: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="The same models' predictions on an OOD set: a stacked file, or a folder or quoted pattern with a "
            "file for each member. NAME=FILE names the set. May be repeated.",
        ),
    ] = None,
    classes: Annotated[
        str | None, Option(metavar="FILE", help="Class names, one on each line or as a JSON dict.")
    ] = None,
    name: Annotated[str | None, Option(help="The model's name for the header; by default its file's.")] = None,
    ids: Annotated[
        str | None, Option(metavar="FILE", help="A name for each input, one on each line. FILE:NAME picks a column.")
    ] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Your own score for each input, higher where less sure. May be repeated."),
    ] = None,
    ood_score: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="That score on the OOD inputs: once for each set, in order.")
    ] = None,
    ignore_index: Annotated[
        int | None, Option(help="The label to leave out, such as 255 or -100.", rich_help_panel=_POSITIONS)
    ] = None,
    mask: Annotated[
        str | None, Option(metavar="FILE", help="1 where a test position counts, else 0.", rich_help_panel=_POSITIONS)
    ] = None,
    ood_mask: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Likewise, once for each OOD set, in order.", rich_help_panel=_POSITIONS),
    ] = None,
    coverage: Annotated[float, Option(help="The share of inputs that selective prediction should accept.")] = 0.8,
    tpr: Annotated[float, Option(help="The share of OOD inputs that should be flagged.")] = 0.95,
    risk: Annotated[
        float, Option(help="The error rate to certify among the accepted inputs, and for conformal sets to miss.")
    ] = 0.02,
    rule: RuleName = "log",
    smoothing: Smoothing = 0.0,
    seed: Annotated[int, Option(help="Sets the resamples and the two halves.")] = 0,
    sample_axis: SampleAxis = None,
    class_axis: ClassAxis = None,
    header: Header = None,
    index: Index = None,
    columns: Columns = None,
    skip_columns: SkipColumns = None,
    id_column: IdColumn = None,
) -> None:
    """Write a one-file HTML report on which measure suits a model."""
    from uqbook.files.arrays import read_array
    from uqbook.files.extras import read_numbers, with_ids
    from uqbook.files.labels import read_labels
    from uqbook.files.locations import BINARY, TEXT, expand, locate
    from uqbook.files.names import read_names
    from uqbook.files.ood import read_ood
    from uqbook.files.output import check_destination

    read = _reader(logits, probs, sample_axis, class_axis, header, index, columns, skip_columns, id_column)
    members = [member for file in files for member in expand(file)]
    if out.suffix.lower() in BINARY + TEXT:
        raise ValueError(f"{out} is named like a data file, which the page would replace. Name it *.html.")
    check_destination(out)
    test = read(members)
    test = test if ids is None else with_ids(locate(ids), test)
    names = test.class_names if classes is None else read_names(locate(classes, ".json"), test.classes, ignore_index)
    test = test.in_order(names or [])
    truth, label_names = None, None
    if labels is None and ignore_index is not None:
        raise ValueError("--ignore-index needs --labels. Without them, mark the positions that count with --mask.")
    if labels is not None and len(test.shape) > 1 and not locate(labels).is_text:
        truth, label_names = read_array(locate(labels)), names  # Label images stay mapped, in their own small type.
    elif labels is not None:
        truth = read_labels(locate(labels), test, names, ignore_index).reshape(test.shape)
        ignore_index = -1
    sets = read_ood(ood or [], members, test, read)
    own, ood_own = _by_name(score, "--score", 1), _by_name(ood_score, "--ood-score", len(sets))
    if ood_mask and len(ood_mask) != len(sets):
        raise ValueError(f"Give --ood-mask once for each OOD set: {len(sets)} times, not {len(ood_mask)}.")

    # Bad files are refused before torch loads.
    from uqbook.reporting.analysis import analyse
    from uqbook.reporting.findings import Options
    from uqbook.reporting.inputs import InputSet, check_ood, select

    def gather(outputs: "ModelOutputs", mask: str | None, scores: dict[str, str], **more: Any) -> InputSet:
        counts = None if mask is None else read_numbers(locate(mask), outputs)
        values = {key: read_numbers(locate(file), outputs) for key, file in scores.items()}
        return select(outputs, mask=counts, scores=values, seed=seed, **more)

    options = Options(name or _model_name(members), coverage, tpr, _rule(rule), smoothing, seed, risk)
    check_ood(test, sets)
    scores = {key: files[0] for key, files in own.items()}
    given = gather(test, mask, scores, labels=truth, names=label_names, ignore_index=ignore_index)
    others = {
        key: gather(outputs, ood_mask[k] if ood_mask else None, {each: files[k] for each, files in ood_own.items()})
        for k, (key, outputs) in enumerate(sets.items())
    }
    result = analyse(given, others, names, test.ids, options)
    result.save(out)
    for caution in result.cautions:
        warnings.warn(caution, stacklevel=1)
    positions = "" if given.owners is None else f"{len(given.positions):,} positions, "
    typer.echo(f"Wrote {out}: {given.size:,} inputs, {positions}{test.samples:,} samples, {test.classes:,} classes.")


def _by_name(arguments: list[str] | None, option: str, sets: int) -> dict[str, list[str]]:
    """The files of each score, one for each set."""
    found: dict[str, list[str]] = {}
    for argument in arguments or ():
        name, _, file = argument.partition("=")
        if not file:
            raise ValueError(f"{option} needs a name and a file, such as energy=energy.npy, not {argument!r}.")
        found.setdefault(name, []).append(file)
    for name, files in found.items():
        if len(files) != sets:
            raise ValueError(f"{option} {name} needs one file for each set, so {sets}, but has {len(files)}.")
    return found


def _model_name(members: list["Location"]) -> str:
    first, last = members[0].path.name, members[-1].path.name
    return first if first == last else f"{first} to {last}"
