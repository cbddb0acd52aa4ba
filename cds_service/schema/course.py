"""The JSON of scores, trials and the course of treatment."""

from datetime import date as Date
from typing import Literal, Self

from msgspec import Struct

from cds_service.domain import chart, course
from cds_service.schema.predictions import Basis

Phase = Literal["none", "suspected", "acute", "remission", "unmeasured"]
TrialOutcome = Literal[
    "failed", "remitted", "responded", "relapsed", "early", "inadequate", "intolerant", "unresolved"
]
Level = Literal["negative", "remitted", "residual", "depressed"]
Ending = Literal["stopped", "ran_out", "lapsed", "replaced", "undated"]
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


class DoseStep(Struct, frozen=True):
    start: Date
    daily_mg: float | None

    @classmethod
    def from_domain(cls, step: chart.DoseStep) -> Self:
        return cls(start=step.start, daily_mg=step.daily_mg)


class Score(Struct, frozen=True):
    """One administration of an instrument, however many resources describe it."""

    instrument: str
    date: Date | None
    """For a partial date, its first day."""
    total: int | None
    sources: tuple[str, ...]
    basis: Basis = "recorded"
    items: dict[str, float] = {}
    subscales: dict[str, float] = {}
    counted: bool = True
    """False where another administration of that instrument and day counts instead."""
    conflicting_totals: tuple[int, ...] = ()
    """On the one that counts, the other totals that the record gives for that day."""

    @classmethod
    def from_domain(cls, score: course.Score) -> Self:
        return cls(
            instrument=score.instrument,
            date=score.date,
            total=score.total,
            sources=score.sources,
            basis=score.basis,
            items=score.items,
            subscales=score.subscales,
            counted=score.is_counted,
            conflicting_totals=score.conflicting_totals,
        )


class Measurement(Struct, frozen=True):
    """A dated total on an instrument that tracks depression."""

    day: Date
    instrument: str
    total: int
    level: Level
    """`negative` is a screen below its threshold, which shows neither remission nor symptoms."""

    @classmethod
    def from_domain(cls, measurement: course.Measurement) -> Self:
        return cls(
            day=measurement.day,
            instrument=measurement.instrument,
            total=measurement.total,
            level=measurement.level,
        )


class Episode(Struct, frozen=True):
    start: Date
    end: Date | None = None
    remitted_since: Date | None = None
    last_ill: Date | None = None
    """The last day with a depressed score or a new unremitted diagnosis."""
    recurrence: bool = False
    """A depressed score began it, after an episode that had ended in remission."""

    @classmethod
    def from_domain(cls, episode: course.Episode) -> Self:
        return cls(
            start=episode.start,
            end=episode.end,
            remitted_since=episode.remitted_since,
            last_ill=episode.last_ill_day,
            recurrence=episode.is_recurrence,
        )


class Trial(Struct, frozen=True):
    """Orders for one ingredient, merged across refills and dose changes."""

    ingredient: str
    start: Date
    end: Date | None
    """None while it is going on."""
    doses: tuple[DoseStep, ...]
    sources: tuple[str, ...]
    ending: Ending | None = None
    """How the end is known. `replaced` and `undated` are stops with no date on record."""
    outcome: TrialOutcome | None = None
    """None for a trial outside the latest episode."""
    breaks: tuple[tuple[Date, Date], ...] = ()
    """Short gaps between supplies, which do not count as time on the drug."""
    last_ordered: Date | None = None
    planned_end: Date | None = None
    """Where an ongoing drug's orders say when it ends."""
    not_tolerated: bool = False
    start_known: bool = True
    stop_planned: bool = False
    """`planned_end` is a stated last day, and not just the end of a supply that may be renewed."""
    maybe_sedative: bool = False
    """A drug often given for sleep or pain, with no dose or reason to say otherwise."""
    combined_with: str | None = None
    """The other ingredient of a combination product that has its own minimum dose."""
    course_days: int | None = None
    """The length of a fixed course, which is not continued."""
    other_reason: bool = False
    """Begun for another reason before the episode, and not ordered for depression since."""
    failed_if_adequate: bool = False
    """Ongoing and unresolved only because its dose cannot be judged."""
    taken_by: Date | None = None
    """For an antidepressant with no start, the first day on which it is on record at this dose."""

    @property
    def daily_mg(self) -> float | None:
        return self.doses[-1].daily_mg

    @classmethod
    def from_domain(cls, trial: course.Trial) -> Self:
        return cls(
            ingredient=trial.ingredient,
            start=trial.start,
            end=trial.end,
            doses=tuple(map(DoseStep.from_domain, trial.doses)),
            sources=trial.sources,
            ending=trial.ending,
            outcome=trial.outcome,
            breaks=trial.supply_gaps,
            last_ordered=trial.last_order_day,
            planned_end=trial.planned_end,
            not_tolerated=trial.is_not_tolerated,
            start_known=trial.is_start_known,
            stop_planned=trial.is_stop_planned,
            maybe_sedative=trial.is_possible_sedative,
            combined_with=trial.combined_with,
            course_days=trial.course_days,
            other_reason=trial.has_other_reason,
            failed_if_adequate=trial.failed_if_adequate,
            taken_by=trial.first_recorded_day,
        )


class Therapy(Struct, frozen=True):
    """The episode's latest run of psychotherapy, collaborative care, ECT or TMS sessions."""

    group: str
    first: Date
    last: Date
    sessions: int
    ongoing: bool

    @classmethod
    def from_domain(cls, therapy: course.Therapy) -> Self:
        return cls(
            group=therapy.group,
            first=therapy.first_day,
            last=therapy.last_day,
            sessions=therapy.session_count,
            ongoing=therapy.is_ongoing,
        )


class Progress(Struct, frozen=True):
    state: ProgressState
    step: str
    """What to do next: a key of the `progress` card's wording."""
    latest: Measurement | None = None
    compared_with: Measurement | None = None
    """The highest starting score or, after a rise or `is_stalled`, the score that shows it."""
    response: bool | None = None
    """Whether a starting score has halved, unless `is_stalled`. None with nothing to compare."""
    overdue: bool = False
    at_switch: Measurement | None = None
    """The score when the present drug began, if it was not the episode's first treatment."""
    warn: bool = False
    """Set by the last known state. A caution, a screen or an overdue score never clears it."""
    at_increase: Measurement | None = None
    """The score at a dose increase or augmentation, if above the drug's own starting score."""
    is_stalled: bool = False
    """The score fell earlier, but the latest change of treatment has not lowered it."""

    @classmethod
    def from_domain(cls, progress: course.Progress) -> Self:
        latest, reference = progress.latest_score, progress.reference_score
        at_switch, at_increase = progress.switch_score, progress.increase_score
        return cls(
            state=progress.state,
            step=progress.step,
            latest=Measurement.from_domain(latest) if latest else None,
            compared_with=Measurement.from_domain(reference) if reference else None,
            response=progress.has_response,
            overdue=progress.is_overdue,
            at_switch=Measurement.from_domain(at_switch) if at_switch else None,
            warn=progress.should_warn,
            at_increase=Measurement.from_domain(at_increase) if at_increase else None,
            is_stalled=progress.is_stalled,
        )


class Course(Struct, frozen=True):
    phase: Phase
    age: int | None = None
    deceased: bool = False
    diagnosis: str | None = None
    """The most specific depression group on record: mdd, dysthymia or depression_unspecified."""
    cautions: tuple[str, ...] = ()
    """Why unipolar drug advice is withheld: bipolar, psychosis, minor or pregnancy."""
    measurements: tuple[Measurement, ...] = ()
    episodes: tuple[Episode, ...] = ()
    first_treatment: Date | None = None
    baseline: Measurement | None = None
    baseline_window: tuple[Date, Date] | None = None
    """The days on which a score counts as taken at the start of treatment."""
    trials: tuple[Trial, ...] = ()
    failed_trials: int | None = 0
    """None where the medication orders could not be read."""
    unresolved_trials: int | None = 0
    medications_complete: bool = True
    """False where some drug may be on record without our knowing."""
    current_drugs: tuple[Trial, ...] = ()
    """Every recognised drug in use, at any dose and for any reason."""
    augmentations: tuple[Trial, ...] = ()
    therapy: Therapy | None = None
    screen: Score | None = None
    """A positive screen that no later score has followed up."""
    progress: Progress | None = None
    past_drugs: tuple[Trial, ...] = ()
    """The last run of every recognised drug that is no longer in use."""

    @classmethod
    def from_domain(cls, domain_course: course.Course) -> Self:
        baseline, progress = domain_course.baseline, domain_course.progress
        screen = domain_course.positive_screen
        return cls(
            phase=domain_course.phase,
            age=domain_course.age,
            deceased=domain_course.is_deceased,
            diagnosis=domain_course.diagnosis,
            cautions=domain_course.cautions,
            measurements=tuple(map(Measurement.from_domain, domain_course.measurements)),
            episodes=tuple(map(Episode.from_domain, domain_course.episodes)),
            first_treatment=domain_course.first_treatment_day,
            baseline=Measurement.from_domain(baseline) if baseline else None,
            baseline_window=domain_course.baseline_window,
            trials=tuple(map(Trial.from_domain, domain_course.trials)),
            failed_trials=domain_course.failed_trial_count,
            unresolved_trials=domain_course.unresolved_trial_count,
            medications_complete=domain_course.are_medications_complete,
            current_drugs=tuple(map(Trial.from_domain, domain_course.current_drugs)),
            augmentations=tuple(map(Trial.from_domain, domain_course.augmentations)),
            therapy=Therapy.from_domain(domain_course.therapy) if domain_course.therapy else None,
            screen=Score.from_domain(screen) if screen else None,
            progress=Progress.from_domain(progress) if progress else None,
            past_drugs=tuple(map(Trial.from_domain, domain_course.past_drugs)),
        )
