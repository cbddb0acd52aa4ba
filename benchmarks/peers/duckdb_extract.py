"""An analyst's baseline: extracts the rows that the mappings use with a typed `read_ndjson`.

It does not group by patient, compute scores or write a report.
Usage: duckdb_extract.py EXPORT_DIRECTORY CODES.json THREAD_COUNT
"""

import json
import sys
from pathlib import Path

import duckdb

CONCEPT_TYPE = "STRUCT(coding STRUCT(system VARCHAR, code VARCHAR)[])"
COMMON_COLUMNS = {"id": "VARCHAR", "status": "VARCHAR", "subject": "STRUCT(reference VARCHAR)"}
# From a resource type to the column that is filtered by code, if any, and its other columns.
TABLES = {
    "Patient": ("", {"id": "VARCHAR", "gender": "VARCHAR", "birthDate": "VARCHAR"}),
    "Condition": (
        "code",
        COMMON_COLUMNS | {"clinicalStatus": CONCEPT_TYPE, "recordedDate": "VARCHAR"},
    ),
    "Observation": (
        "code",
        COMMON_COLUMNS
        | {
            "effectiveDateTime": "VARCHAR",
            "valueInteger": "INTEGER",
            "valueQuantity": "STRUCT(value DOUBLE)",
        },
    ),
    "QuestionnaireResponse": (
        "",
        COMMON_COLUMNS | {"authored": "VARCHAR", "item": "STRUCT(linkId VARCHAR, answer JSON)[]"},
    ),
    "MedicationRequest": (
        "medicationCodeableConcept",
        COMMON_COLUMNS | {"authoredOn": "VARCHAR", "dosageInstruction": "JSON"},
    ),
    "Procedure": ("code", COMMON_COLUMNS | {"performedDateTime": "VARCHAR"}),
}

if __name__ == "__main__":
    export_directory, codes_path, thread_count = sys.argv[1:]
    database = duckdb.connect(config={"threads": thread_count})
    codes_by_type = json.loads(Path(codes_path).read_text())
    for resource_type, (code_column, columns) in TABLES.items():
        column_types = columns | ({code_column: CONCEPT_TYPE} if code_column else {})
        code_list = ", ".join(f"'{code}'" for code in codes_by_type.get(resource_type, ()))
        condition = f"{code_column}.coding[1].code in (select unnest([{code_list}]))"
        where_clause = f"where {condition}" if code_column else ""
        file_pattern = f"{export_directory}/{resource_type}.ndjson*"
        source = f"read_ndjson('{file_pattern}', columns = {column_types})"
        table_name = f"{resource_type}_rows"
        database.execute(f"create table {table_name} as select * from {source} {where_clause}")
        print(resource_type, database.execute(f"select count(*) from {table_name}").fetchone()[0])
