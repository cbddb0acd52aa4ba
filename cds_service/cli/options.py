"""Options that several commands share."""

from datetime import date
from typing import Annotated

import typer


def parse_iso_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write the date as YYYY-MM-DD.") from None


AsOf = Annotated[
    date | None,
    typer.Option(
        parser=parse_iso_date, metavar="YYYY-MM-DD", help="Ignore anything later. [default: today]"
    ),
]
Port = Annotated[int, typer.Option(min=1, max=65535, metavar="N")]
