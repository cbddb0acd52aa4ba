"""The matplotlib style and SVG export that pages and reports share."""

import base64
import io

from matplotlib import rcParams
from matplotlib.figure import Figure

TEXT_COLOR, MUTED_COLOR, BORDER_COLOR = "#1b2430", "#55606e", "#d9dee5"
BLUE, AMBER, RED, GREEN = "#1f5f9e", "#8a5300", "#b3261e", "#2b6e46"

rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "depression-cds",
        "text.parse_math": False,
        "text.color": TEXT_COLOR,
        "axes.edgecolor": BORDER_COLOR,
        "axes.labelcolor": MUTED_COLOR,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "xtick.color": MUTED_COLOR,
        "ytick.color": MUTED_COLOR,
    }
)


def render_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def to_data_url(figure: Figure) -> str:
    """Returns `figure` as a `data:` URL, for an `img` element in a self-contained page."""
    return f"data:image/svg+xml;base64,{base64.b64encode(render_svg(figure)).decode()}"
