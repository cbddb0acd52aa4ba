"""The figures' sizes in CSS pixels, which let a page reserve space before an image loads."""

FIGURE_WIDTHS = {"wide": 1090, "medium": 680, "narrow": 350}
TOP_MARGIN = 8
RISK_PANEL_HEIGHTS = [130]
_SCORE_PANEL_HEIGHT, _LANE_HEIGHT, _TIME_AXIS_HEIGHT = 200, 26, 26


def get_timeline_panel_heights(*, has_scores: bool, lane_count: int) -> list[int]:
    heights = [_SCORE_PANEL_HEIGHT] if has_scores else []
    return heights + ([_LANE_HEIGHT * lane_count + 8] if lane_count or not has_scores else [])


def get_figure_height(panel_heights: list[int]) -> int:
    return TOP_MARGIN + sum(panel_heights) + _TIME_AXIS_HEIGHT
