"""`rocready schema`"""

from typing import Annotated

import typer


def schema(
    command: Annotated[
        list[str] | None, typer.Argument(metavar="[COMMAND]", help="Such as doctor. Default: list them.")
    ] = None,
) -> None:
    """Print the JSON schema of a command's --json output."""
    import json

    from rocready.schemas import RESULTS, json_schema

    print(json.dumps(json_schema(" ".join(command)), indent=2) if command else "\n".join(RESULTS))
