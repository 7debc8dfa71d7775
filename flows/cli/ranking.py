"""`newstape rank`, `compare`, `pairs`, `import pairs` and `import lexicon`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from flows.cli.options import DAY, as_of_option, launch
from models.erai.formulas import METRICS, RANKERS, Metric

if TYPE_CHECKING:
    from flows.runtime import Run
    from tasks.ranking.loose import LooseScorer

_FILE = click.Path(dir_okay=False, path_type=Path)
_paths = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
_model = click.option(
    "--model",
    type=click.Choice([*RANKERS, "t5", "prompt"]),
    default="default",
    show_default=True,
    help="A ranker, the fine-tuned T5, or the language model at `prompt_endpoint`.",
)
_language = click.option(
    "--language",
    type=click.Choice(["en", "zh"]),
    help="The version of each post that t5 or prompt reads. [default: t5's own; as written]",
)
_learn_from = click.option(
    "--learn-from",
    metavar="SET",
    help="An imported set of labelled pairs. [default: pairs of posts that have matured]",
)


@contextmanager
def _scoring(command: str, as_of: date | None) -> Iterator[tuple["Run", "LooseScorer"]]:
    from flows.runtime import start_run
    from tasks.ranking.loose import LooseScorer

    with start_run(command) as run:
        settings = run.settings
        yield run, LooseScorer(run.wh, settings.ranking, settings.encoder, run.moment(as_of))
        run.show_tables()


@click.command()
@click.option("--from", "since", type=DAY, help="The first day whose posts are scored and judged.")
@as_of_option
@click.option("--file", type=_FILE, help="Order the posts of an ERAI ranking file instead.")
@click.option("--ranker", type=click.Choice(RANKERS), help="With --file. [default: default]")
@click.option("--metric", type=click.Choice(METRICS), help="With --file. [default: mpp]")
@click.option("--out", type=_FILE, help="With --file: write the indexes here, best first.")
def rank(
    since: date | None,
    as_of: date | None,
    file: Path | None,
    ranker: str | None,
    metric: Metric | None,
    out: Path | None,
) -> None:
    """Score posts on what was known when they were posted, and judge the rankers."""
    if file is None:
        if ranker or metric or out:
            raise click.UsageError("--ranker, --metric and --out go with --file.")
        launch("flows.rank:rank", since=since, as_of=as_of)
        return
    if since:
        raise click.UsageError("The posts of a file have no day. Give --file or --from.")
    from tasks.ranking.loose import rank_file

    with _scoring("rank --file", as_of) as (run, scorer):
        run.step("rank", rank_file, scorer, file, ranker or "default", metric or "mpp", out)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("post1")
@click.argument("post2")
@_model
@_learn_from
@as_of_option
def compare(post1: str, post2: str, model: str, learn_from: str | None, as_of: date | None) -> None:
    """Say which of two posts has the higher potential profit, and which the deeper loss.

    Put each in single quotes, so that the shell leaves a cashtag such as $AAPL alone.
    """
    from tasks.ranking.compare import compare_posts
    from tasks.ranking.pairwise import Judge

    with _scoring("compare", as_of) as (run, scorer):
        run.step("compare", compare_posts, Judge(scorer, model, None, learn_from), post1, post2)


@click.group()
def pairs() -> None:
    """Train and run the models that compare two posts."""


@pairs.command()
@_learn_from
@click.option("--language", type=click.Choice(["en", "zh"]), default="en", show_default=True)
@click.option(
    "--pairs", "most", type=click.IntRange(1), default=2000, show_default=True, help="At most."
)
@click.option("--epochs", type=click.IntRange(1), default=3, show_default=True)
@as_of_option
def train(as_of: date | None, **options: Any) -> None:
    """Fine-tune T5 on labelled pairs."""
    from flows.gpu import gpu_pool
    from flows.runtime import start_run
    from tasks.ranking.fine_tuning import train_t5

    with start_run("pairs train") as run:
        pool, moment = gpu_pool(run.wh.home, run.settings.encoder), run.moment(as_of)
        run.step("train", train_t5, run.wh, run.settings.ranking, moment, pool=pool, **options)


@pairs.command()
@click.argument("source", required=False, metavar="[FILE|SET]")
@_model
@click.option("--from", "since", type=DAY, help="Instead, pair up posts from this day on.")
@click.option(
    "--pairs",
    "most",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    help="With --from: how many.",
)
@_language
@_learn_from
@click.option("--out", type=_FILE, help="Write the answers here, in the official form.")
@as_of_option
def answer(
    source: str | None,
    since: date | None,
    most: int,
    out: Path | None,
    as_of: date | None,
    **judging: Any,
) -> None:
    """Answer the pairs of an ERAI file or an imported set, and count the right answers."""
    if bool(source) == bool(since):
        raise click.UsageError("Name a file or an imported set, or else give --from.")
    from tasks.ranking.pairwise import Judge, answer_pairs

    with _scoring("pairs answer", as_of) as (run, scorer):
        run.step("answer", answer_pairs, Judge(scorer, **judging), source, since, most, out)


@click.command("pairs")
@_paths
def import_pairs(paths: tuple[str, ...]) -> None:
    """Import pairs of posts, as the ERAI task's files have them. Each file is a set."""
    from flows.runtime import start_run
    from tasks.ranking import task_files

    with start_run("import pairs") as run:
        run.step("import", task_files.import_pairs, run.wh, paths, run.now)


@click.command("lexicon")
@_paths
@click.option(
    "--role",
    type=click.Choice(["expertise", "market", "tone"]),
    help="What it measures. [default: from its columns or its name, else market]",
)
@click.option(
    "--polarity",
    type=click.Choice(["positive", "negative"]),
    help="The side of a plain word list. [default: from its name, such as words.pos]",
)
@click.option("--replace", is_flag=True, help="Drop all other imported lexicons.")
def import_lexicon(paths: tuple[str, ...], **options: Any) -> None:
    """Import FinProLex, NTUSD-Fin, the Loughran-McDonald dictionary or lists of words."""
    from flows.runtime import start_run
    from tasks.ranking.lexicon_files import import_lexicons

    with start_run("import lexicon") as run:
        run.step("import", import_lexicons, run.wh, paths, run.now, **options)


commands: list[click.Command] = [rank, compare, pairs]
import_commands: list[click.Command] = [import_pairs, import_lexicon]
