"""The derived course of a patient's depression: scores, episodes, trials and progress."""

from datetime import date as Date
from typing import Literal

from msgspec import Struct

from cds_service.domain.chart import DoseStep
from cds_service.domain.values import Basis

Phase = Literal["none", "suspected", "acute", "remission", "unmeasured"]
TrialOutcome = Literal[
    "failed",  # An adequate dose and duration gave no response.
    "remitted",
    "responded",
    "relapsed",  # Continued through remission into a new episode.
    "early",  # Ongoing, and not yet adequate.
    "inadequate",  # Ended without an adequate dose and duration.
    "intolerant",
    "unresolved",  # The dose, the dates or the outcome is unknown.
]
ScoreLevel = Literal["negative", "remitted", "residual", "depressed"]
TrialEnding = Literal["stopped", "ran_out", "lapsed", "replaced", "undated"]
ProgressState = Literal[
    "screened",
    "unmeasured",
    "untreated",
    "symptomatic",
    "too_early",
    "not_improving",
    "improving",
    "partial_response",
    "responding",
    "worse",
    "relapse",
    "screen_negative",
    "remission",
    "residual",
]
ProgressStep = Literal[
    "assess",  # Assess for depression after a positive screen.
    "confirm_screen",  # Follow a positive screen with a full instrument.
    "measure",  # Get a score before deciding.
    "confirm_remission",  # Get a full score, since a screen cannot show remission.
    "check_treatment",  # Check the medication list, which is unclear.
    "start_treatment",  # Start psychotherapy, an antidepressant or both.
    "watch",  # Review soon: untreated, with a mild score.
    "treatment_ended",  # Choose the next treatment.
    "first_review",  # Review within 2 weeks of starting.
    "continue_early",  # Continue a drug that is too new to judge.
    "review_early",  # Review a drug that is too new to call a failure.
    "confirm_dose",  # Confirm a dose that cannot be judged.
    "low_dose",  # Review a dose below the usual minimum.
    "await_change",  # Wait for the effect of a recent change.
    "returned",  # Review: symptoms have returned during treatment.
    "unclear",  # Review: the record cannot show this drug's effect.
    "change",  # Change or augment the treatment.
    "treat_to_target",  # Review: still depressed after `treat_to_target_days`.
    "review_unmeasured",  # Review: unimproved at the last score, after `treat_to_target_days`.
    "review_now",  # Review at this visit, including suicide risk.
    "continue_drug",  # Continue the drug, aiming for remission.
    "complete_course",  # Complete a fixed course.
    "after_course",  # Measure again after a fixed course.
    "continue_therapy",  # Continue the sessions.
    "review_therapy",  # Review attendance, then the choice of therapy.
    "continue_remission",  # Continue the dose through the continuation phase.
    "maintenance",  # Decide between maintenance and a gradual stop.
    "stopped_early",  # Discuss restarting a drug that ended early in remission.
    "residual",  # Review residual symptoms.
    "stay_well",  # Agree the early signs of relapse.
    "specialist",  # Seek specialist review, because of `Course.cautions`.
    "specialist_remission",  # Seek specialist advice before changing treatment in remission.
]


class Score(Struct, frozen=True):
    """One administration of an instrument, merged from all the resources that describe it."""

    instrument: str
    date: Date | None
    """For a partial date, its first day."""
    total: int | None
    sources: tuple[str, ...]
    basis: Basis = "recorded"
    items: dict[str, float] = {}
    subscales: dict[str, float] = {}
    is_counted: bool = True
    """False if another administration of the same instrument on that day is used instead."""
    conflicting_totals: tuple[int, ...] = ()
    """Set on the counted score only: the other totals recorded for that day."""

    def get_value(self, part: str) -> float | None:
        """Returns the total, subscale or item that `part` names, or None if it is missing."""
        if part == "total":
            return self.total
        return self.subscales.get(part, self.items.get(part))


class Measurement(Struct, frozen=True, gc=False):
    """A dated total on an instrument that tracks depression."""

    day: Date
    instrument: str
    total: int
    level: ScoreLevel
    """`negative` is a screen below its threshold, which shows neither remission nor symptoms."""


class Episode(Struct, frozen=True):
    start: Date
    end: Date | None = None
    remitted_since: Date | None = None
    last_ill_day: Date | None = None
    """The last day with a depressed score or a new unremitted diagnosis."""
    is_recurrence: bool = False
    """True if a depressed score started it after an episode that had ended in remission."""


class Trial(Struct, frozen=True):
    """One ingredient's records, merged across refills and dose changes.

    `Course.trials` holds those that treat depression. Other drugs use this type with no `outcome`.
    """

    ingredient: str
    start: Date
    end: Date | None
    """None while the trial is ongoing."""
    doses: tuple[DoseStep, ...]
    sources: tuple[str, ...]
    ending: TrialEnding | None = None
    """The evidence for `end`. `replaced` and `undated` are stops with no recorded date."""
    outcome: TrialOutcome | None = None
    """None for a trial outside the latest episode."""
    supply_gaps: tuple[tuple[Date, Date], ...] = ()
    """Short gaps between supplies, which do not count as time on the drug."""
    last_order_day: Date | None = None
    planned_end: Date | None = None
    """The end date of an ongoing drug, if its orders give one."""
    is_not_tolerated: bool = False
    is_start_known: bool = True
    is_stop_planned: bool = False
    """`planned_end` is a stated last day, and not just the end of a supply that may be renewed."""
    is_possible_sedative: bool = False
    """A drug often given for sleep or pain, with no dose or reason that indicates depression."""
    combined_with: str | None = None
    """The other ingredient of a combination product that has its own minimum dose."""
    course_days: int | None = None
    """The length of a fixed course, which is not continued."""
    has_other_reason: bool = False
    """Begun for another reason before the episode, and not ordered for depression since."""
    failed_if_adequate: bool = False
    """Ongoing and `unresolved`, but `failed` if its unknown or unrated dose is adequate."""
    first_recorded_day: Date | None = None
    """For an antidepressant with no start date, the first day it is recorded at this dose."""

    @property
    def name(self) -> str:
        return f"{self.combined_with}-{self.ingredient}" if self.combined_with else self.ingredient

    @property
    def is_end_known(self) -> bool:
        return self.ending not in ("lapsed", "replaced", "undated")

    @property
    def daily_mg(self) -> float | None:
        return self.doses[-1].daily_mg


class Therapy(Struct, frozen=True):
    """The episode's latest run of psychotherapy, collaborative care, ECT or TMS sessions."""

    group: str
    first_day: Date
    last_day: Date
    session_count: int
    is_ongoing: bool


class Progress(Struct, frozen=True):
    state: ProgressState
    step: ProgressStep
    latest_score: Measurement | None = None
    reference_score: Measurement | None = None
    """The highest starting score or, after a rise or `is_stalled`, the score that shows it."""
    has_response: bool | None = None
    """Whether a starting score has halved, unless `is_stalled`. None if none is comparable."""
    is_overdue: bool = False
    switch_score: Measurement | None = None
    """The score when the current drug began, if it was not the episode's first treatment."""
    should_warn: bool = False
    """Set by the last known state. A caution, a screen or an overdue score never clears it."""
    increase_score: Measurement | None = None
    """The score at a dose increase or augmentation, if above the drug's own starting score."""
    is_stalled: bool = False
    """The score fell earlier, but the latest change of treatment has not lowered it."""


class Course(Struct, frozen=True):
    phase: Phase
    age: int | None = None
    is_deceased: bool = False
    diagnosis: str | None = None
    """The most specific depression group on record: mdd, dysthymia or depression_unspecified."""
    cautions: tuple[str, ...] = ()
    """Why unipolar drug advice is withheld: bipolar, psychosis, minor or pregnancy."""
    measurements: tuple[Measurement, ...] = ()
    episodes: tuple[Episode, ...] = ()
    first_treatment_day: Date | None = None
    baseline: Measurement | None = None
    baseline_window: tuple[Date, Date] | None = None
    """The days on which a score counts as taken at the start of treatment."""
    trials: tuple[Trial, ...] = ()
    failed_trial_count: int | None = 0
    """None where the medication orders could not be read."""
    unresolved_trial_count: int | None = 0
    are_medications_complete: bool = True
    """False if medication records are unavailable or unreadable, so a drug may be missing."""
    current_drugs: tuple[Trial, ...] = ()
    """Every recognised drug in use, at any dose and for any reason."""
    augmentations: tuple[Trial, ...] = ()
    therapy: Therapy | None = None
    positive_screen: Score | None = None
    """A positive screen with no later follow-up score."""
    progress: Progress | None = None
    past_drugs: tuple[Trial, ...] = ()
    """The last run of every recognised drug that is no longer in use."""

    @property
    def episode(self) -> Episode | None:
        return self.episodes[-1] if self.episodes else None

    @property
    def remitted_since(self) -> Date | None:
        """The first day of the latest episode's remission, if it has one."""
        return self.episodes[-1].remitted_since if self.episodes else None

    @property
    def is_ill(self) -> bool:
        """True if acute, or unmeasured in an episode that has neither remitted nor lapsed."""
        episode = self.episode
        is_unresolved = episode is not None and not (episode.end or episode.remitted_since)
        return self.phase == "acute" or (self.phase == "unmeasured" and is_unresolved)
