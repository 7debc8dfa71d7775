"""Commands on the model registry."""

import click

from flows.cli.read import open_snapshot

TARGETS = ("return", "volatility", "gap", "mpp", "ml")

target_option = click.option(
    "--target", type=click.Choice(TARGETS), default="return", show_default=True
)


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """List the saved models, or change a champion."""
    if context.invoked_subcommand is None:
        from flows.cli.results import print_table
        from warehouse.queries import sql

        with open_snapshot() as db:
            print_table(db.execute(sql(__file__, "queries/models")))


@models.command()
@click.argument("model_id")
def promote(model_id: str) -> None:
    """Make a saved model its target's champion. This ends a rollback."""
    from flows.runtime import start_run
    from warehouse import registry

    with start_run("models promote") as run, run.wh.write("promoting a model") as db:
        model = registry.get(db, model_id)
        registry.folder(run.wh.home, model)
        registry.promote(db, model, run.now)
    click.echo(f"{model_id} is now the champion of {model.target}.")


@models.command()
@target_option
def rollback(target: str) -> None:
    """Bring back the previous champion, and keep it until released."""
    from flows.runtime import start_run
    from warehouse import registry

    with start_run("models rollback") as run, run.wh.write("rolling back") as db:
        model = registry.rollback(db, target, run.now)
        registry.folder(run.wh.home, model)
    click.echo(f"{model.model_id} serves until `newstape models release --target {target}`.")


@models.command()
@target_option
def release(target: str) -> None:
    """End a rollback, so that retraining resumes."""
    from flows.runtime import start_run
    from warehouse import registry

    with start_run("models release") as run, run.wh.write("ending a rollback") as db:
        registry.release(db, target, run.now)
    click.echo(f"The champion of {target} will be refitted when due.")


commands = [models]
