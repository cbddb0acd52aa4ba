"""A completed form, and its values as answers for an assessment."""

from datetime import date, datetime
from typing import NamedTuple

from cds_service.clinical.scoring import score_answers
from cds_service.content.catalog import Content
from cds_service.content.terminology import DECLINED
from cds_service.domain.chart import Answer, AppEntry
from cds_service.domain.course import Score
from cds_service.domain.results import InputValue
from cds_service.domain.values import PartialDate
from cds_service.forms.definitions import Form

_UNSAVED_PREFIX = "unsaved:"


class CompletedForm(NamedTuple):
    form: Form
    values: dict[str, str]
    """By question name: a valid level or number, or `declined`."""
    administered_at: datetime | date
    """A datetime if the form was completed today, and a date if on an earlier day."""
    replaced_entry: AppEntry | None = None

    @property
    def timestamp(self) -> str:
        if isinstance(self.administered_at, datetime):
            return self.administered_at.isoformat(timespec="milliseconds")
        return self.administered_at.isoformat()

    @property
    def source(self) -> str:
        """The `Answer.source` of its answers, which lets a result be traced to this form."""
        return f"{_UNSAVED_PREFIX}{self.form.id}"

    def to_answers(self) -> list[Answer]:
        if isinstance(self.administered_at, datetime):
            answer_date = PartialDate(
                self.administered_at.date(),
                self.administered_at.date(),
                self.administered_at.timestamp(),
            )
        else:
            answer_date = PartialDate(self.administered_at, self.administered_at)
        questions, source = self.form.questions, self.source
        return [
            Answer(name, None, answer_date, source, is_declined=True)
            if text == DECLINED
            else Answer(name, questions[name].spec.parse_value(text), answer_date, source)
            for name, text in self.values.items()
        ]

    def compute_score(self, content: Content) -> Score | None:
        """Returns the score of these answers alone, which for two PHQ-9 items can be a PHQ-2."""
        return next(iter(score_answers(self.to_answers(), content)[0]), None)


def is_unsaved(value: InputValue) -> bool:
    """Returns whether any source of `value` is a CompletedForm and not a stored resource."""
    return any(source.startswith(_UNSAVED_PREFIX) for source in value.sources)
