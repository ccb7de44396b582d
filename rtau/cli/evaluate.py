"""`rtau evaluate`: score a model, or a way of training, against a label file."""

import json

import click

from rtau.cli import options
from rtau.cli.console import progress_bar
from rtau.version import __version__


@click.command("evaluate")
@click.argument("labels_file", metavar="LABELS.csv")
@options.model
@click.option("--against", metavar="LABELS.csv", help="Score a second coder's label file, in place of a model.")
@click.option("--folds", metavar="N", type=int, help="Train N models, each scored on the subjects that it did not see.")
@click.option(
    "--method",
    metavar="NAME",
    help="With --folds: kjre (the default), osvr-l1, osvr-l2, ridge, svr, rvr, svor, gpor, or, rankboost.",
)
@click.option("--basis", type=click.Choice(["shared", "per-au"]), help="With --folds, for kjre. The default is shared.")
@click.option(
    "--label-share", metavar="SHARE", type=float, help="With --folds: train on this share of the labels, such as 0.06."
)
@options.features
@options.root
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("--report", metavar="DIR", help="Also write the scores, the predictions and plots into this folder.")
@options.overwrite
def command(
    labels_file: str,
    model: str | None,
    against: str | None,
    folds: int | None,
    method: str | None,
    basis: str | None,
    features: str,
    label_share: float | None,
    root: str | None,
    as_json: bool,
    report: str | None,
    overwrite: bool,
) -> None:
    """Score a model against labels, or train and score by subject."""
    if folds is not None and model is not None:
        raise click.UsageError("--folds trains models of its own; leave out either --model or --folds")
    if against is not None and (folds is not None or model is not None):
        raise click.UsageError("--against compares two label files, so it takes neither --model nor --folds")
    training_flags = {"--method": method, "--basis": basis, "--label-share": label_share}
    for flag, value in training_flags.items():
        if folds is None and value is not None:
            raise click.UsageError(f"{flag} says how to train, so it needs --folds N")

    from rtau.datasets.labels import read_labels
    from rtau.model.frozen import Model
    from rtau.training.coders import shared_labels
    from rtau.training.evaluate import evaluate_model, evaluate_plan, scored_labels
    from rtau.training.report import prepare_report, write_report
    from rtau.training.scores import methods_sentence, score_table, scores
    from rtau.training.train import TrainingPlan

    plan = TrainingPlan(
        method=TrainingPlan.method if method is None else method,
        basis=TrainingPlan.basis if basis is None else basis,
        features=features,
    )
    labels = read_labels(labels_file, root)
    if report is not None:
        prepare_report(report, labels, model or against, overwrite)

    caveats: list[str] = []
    with progress_bar() as progress:
        if against is not None:
            labels, predicted = shared_labels(scored_labels(labels), read_labels(against, root))
            scored = "a second set of labels"
        elif folds is None:
            loaded = Model.load(model)
            labels, predicted, caveats = evaluate_model(loaded, scored_labels(labels), progress)
            scored = f"rtau {__version__} ({'model ' + loaded.hash[:12] if model else 'default model'})"
        else:
            share = 1.0 if label_share is None else label_share
            labels, predicted = evaluate_plan(plan, labels, folds, share, progress)
            scored = f"rtau {__version__} ({plan.method}, trained and tested in {folds} folds by subject)"

    evaluation = scores(labels, predicted)
    evaluation["methods"] = " ".join([methods_sentence(evaluation, scored), *caveats])
    if as_json:
        click.echo(json.dumps(evaluation, allow_nan=False))
    else:
        click.echo(f"{score_table(evaluation)}\n\nFor a methods section: {evaluation['methods']}")
    if report is not None:
        write_report(report, labels, predicted, evaluation, overwrite)
