"""The options that choose outputs, made from the table of outputs."""

import inspect
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from typer import Option

from lineament.outputs.table import HIGHEST_PORT, OUTPUTS, Kind, Output


def with_output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options, after its arguments. They reach its `**` parameter."""
    signature = inspect.signature(command)
    arguments, *options, _collector = signature.parameters.values()
    added = [parameter for output in OUTPUTS.values() for parameter in _parameters(output)]
    command.__signature__ = signature.replace(parameters=[arguments, *added, *options])  # type: ignore[attr-defined]
    return command


def destinations(values: dict[str, Any]) -> dict[str, str]:
    """The stored outputs that were asked for, with their paths as typed."""
    stored = [output for output in OUTPUTS.values() if output.is_stored]
    typed = {output.name: values.get(_identifier(output)) for output in stored}
    return {name: path for name, path in typed.items() if path is not None}


def streams(values: dict[str, Any]) -> dict[str, int]:
    """The other outputs that were asked for, with their ports."""
    return {
        output.name: values.get(f"{_identifier(output)}_port", output.port)
        for output in OUTPUTS.values()
        if not output.is_stored and values.get(_identifier(output))
    }


def _identifier(output: Output) -> str:
    return output.name.replace("-", "_")


def _parameters(output: Output) -> Iterator[inspect.Parameter]:
    name = _identifier(output)
    flag = f"--{output.name}"
    if output.is_stored:
        # As text: a Path would lose the closing slash that asks for a folder.
        is_folder = output.kind is Kind.FOLDER
        help_ = output.summary if is_folder else f"{output.summary} For several sources, a folder."
        option = Option(flag, metavar="FOLDER" if is_folder else "PATH", help=help_)
        yield _parameter(name, Annotated[str | None, option], None)
    else:
        yield _parameter(name, Annotated[bool, Option(flag, help=output.summary)], False)
    if output.kind is Kind.UDP:
        port = Option(min=1, max=HIGHEST_PORT)
        yield _parameter(f"{name}_port", Annotated[int, port], output.port)


def _parameter(name: str, annotation: object, default: object) -> inspect.Parameter:
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
