"""`uqbook report`: saved predictions in, one page out."""

import warnings
from pathlib import Path
from typing import Annotated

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


def report(
    files: Files,
    labels: Annotated[str, Option(metavar="FILE", help="The true class of each input. FILE:NAME picks a column.")],
    out: Annotated[Path, Option(metavar="PAGE", help="The HTML file to write.")],
    logits: Logits = False,
    probs: Probs = False,
    ood: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="The same models' predictions on an OOD set: a stacked file, or a folder or quoted pattern with a "
            "file for each member. NAME=FILE names the set. May be repeated.",
        ),
    ] = None,
    classes: Annotated[str | None, Option(metavar="FILE", help="Class names, one on each line.")] = None,
    coverage: Annotated[float, Option(help="The share of inputs that selective prediction should accept.")] = 0.8,
    tpr: Annotated[float, Option(help="The share of OOD inputs that should be flagged.")] = 0.95,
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
    names = test.class_names if classes is None else read_names(locate(classes), test.classes)
    test = test.in_order(names or [])
    truth = read_labels(locate(labels), test, names)
    sets = read_ood(ood or [], members, test, read)

    from uqbook.reporting.analysis import analyse, check_sets  # Bad files are refused before torch loads.

    check_sets(test, sets)
    result = analyse(
        test, truth, sets, names, coverage=coverage, tpr=tpr, rule=_rule(rule), smoothing=smoothing, seed=seed
    )
    result.save(out)
    for caution in result.cautions:
        warnings.warn(caution, stacklevel=1)
    typer.echo(f"Wrote {out}: {len(test):,} inputs, {test.samples:,} samples, {test.classes:,} classes.")
