"""Pins the schema names and the fields of the documented JSON and of the card log's inputs."""

from msgspec import inspect, json

from cds_service.schema.assessment import Assessment
from cds_service.schema.card_log import LoggedInputs

EXPECTED_FIELDS = {
    "Assessment": (
        "patient as_of phase failed_trials unresolved_trials scores predictions findings "
        "course notes gaps other_patients content_version withholds_reassurance"
    ),
    "Finding": ("code indicator summary detail actions facts"),
    "Action": ("kind target"),
    "Gap": ("source kind reason resource day active notice self_harm"),
    "Prediction": ("status estimate low high missing reason outputs contributions inputs"),
    "Estimate": ("estimate low high"),
    "Contribution": ("input low high"),
    "InputValue": ("allowed basis origin date sources disagrees_with"),
    "Interval": ("low high"),
    "Score": ("instrument date total sources basis items subscales counted conflicting_totals"),
    "Course": (
        "phase age deceased diagnosis cautions measurements episodes first_treatment "
        "baseline baseline_window trials failed_trials unresolved_trials "
        "medications_complete current_drugs augmentations therapy screen progress "
        "past_drugs"
    ),
    "Measurement": ("day instrument total level"),
    "Episode": ("start end remitted_since last_ill recurrence"),
    "Trial": (
        "ingredient start end doses sources ending outcome breaks last_ordered "
        "planned_end not_tolerated start_known stop_planned maybe_sedative combined_with "
        "course_days other_reason failed_if_adequate taken_by"
    ),
    "DoseStep": ("start daily_mg"),
    "Therapy": ("group first last sessions ongoing"),
    "Progress": (
        "state step latest compared_with response overdue at_switch warn at_increase is_stalled"
    ),
}
EXPECTED_LOG_FIELDS = {
    "LoggedInputs": "as_of phase predictions drafts chart",
    "Chart": (
        "patient person answers diagnoses prescriptions procedures gaps other_patients "
        "intolerances requests text_answers text_diagnoses app_entries replaced_answers"
    ),
    "Person": "born deceased died traits simulated",
    "PartialDate": "first last instant",
    "Answer": "slot value when source final declined",
    "AppEntry": "author form when sources",
    "Diagnosis": (
        "group source recorded onset abated status episode remission psychotic bipolar_2 event "
        "follow_up updated"
    ),
    "Prescription": (
        "ingredient source start end daily_mg status other_indication kind written runs_out "
        "stopped_by later_doses strength_mg as_needed reason not_tolerated non_adherent branded "
        "upper_doses reason_unread"
    ),
    "Intolerance": "ingredient source day drug_class anaphylaxis inactive",
    "Procedure": "group source day",
    "Draft": "source selected prescription procedure",
    **{
        name: EXPECTED_FIELDS[name]
        for name in (
            "Gap",
            "DoseStep",
            "Prediction",
            "Estimate",
            "Contribution",
            "InputValue",
            "Interval",
        )
    },
}


def list_struct_classes(type_info):
    """Returns the struct classes that a `msgspec.inspect` type contains, at any depth."""
    match type_info:
        case inspect.StructType():
            field_classes = [*list_struct_classes(field.type) for field in type_info.fields]
            return [type_info.cls, *field_classes]
        case inspect.UnionType():
            return [*list_struct_classes(member) for member in type_info.types]
        case inspect.CollectionType():
            return list_struct_classes(type_info.item_type)
        case inspect.DictType():
            return list_struct_classes(type_info.value_type)
    return []


def test_the_public_types_have_the_documented_names_and_fields():
    _, schemas = json.schema_components([Assessment])

    fields = {name: " ".join(schema["properties"]) for name, schema in schemas.items()}
    assert fields == EXPECTED_FIELDS


def test_no_public_type_contains_a_domain_type():
    classes = set(list_struct_classes(inspect.type_info(Assessment)))

    assert {cls.__name__ for cls in classes} == EXPECTED_FIELDS.keys()
    assert {cls.__module__.rpartition(".")[0] for cls in classes} == {"cds_service.schema"}


def test_the_logged_inputs_have_the_stored_fields_and_no_domain_type():
    classes = set(list_struct_classes(inspect.type_info(LoggedInputs)))

    fields = {cls.__name__: " ".join(cls.__struct_encode_fields__) for cls in classes}

    assert fields == EXPECTED_LOG_FIELDS
    assert {cls.__module__.rpartition(".")[0] for cls in classes} == {"cds_service.schema"}
