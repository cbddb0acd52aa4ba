"""Names from the user docs. They are literals: never derive one from the source."""

COMMAND_OPTIONS = {
    "assess": ["--as-of", "--format", "--patient"],
    "cohort": ["--out", "--as-of"],
    "demo": [],
    "doctor": ["--patient"],
    "feedback explain": ["--format"],
    "feedback list": ["--patient", "--finding", "--since", "--until", "--limit", "--out"],
    "feedback purge": [],
    "feedback report": ["--since", "--until", "--out"],
    "keys create": ["--algorithm", "--keep"],
    "mappings check": [],
    "mappings profile": ["--as-of", "--out"],
    "models list": [],
    "models release": [],
    "models show": [],
    "models withdraw": [],
    "population": ["--out", "--as-of", "--measure-year", "--group"],
    "prefetch": ["--vendor"],
    "score": ["--out"],
    "serve": ["--no-auth", "--workers"],
    "simulate": ["--patients", "--seed"],
    "train": [
        *["--outcome", "--id", "--out", "--model", "--arm", "--randomized", "--ignore"],
        *["--predictors", "--external", "--set", "--seed", "--cores"],
    ],
    "validate": ["--outcome", "--id", "--out", "--arm", "--randomized", "--recalibrate"],
    "worker": ["--queue"],
}

# None means no default, or a computed one such as one process per core.
SETTING_DEFAULTS = {
    "CDS_SITE": None,
    "CDS_PUBLIC_URL": None,
    "CDS_FHIR_SERVERS": None,
    "CDS_FHIR_DEADLINE_SECONDS": 2,
    "CDS_OBSERVATION_CATEGORIES": None,
    "CDS_MAX_BODY_BYTES": 33554432,
    "CDS_LOG_LEVEL": "info",
    "CDS_BROKER_URL": None,
    "CDS_WORKER_WAIT_SECONDS": 0.1,
    "CDS_ISSUER": None,
    "CDS_ISSUER_JWKS": None,
    "CDS_TRUST_FILE": None,
    "CDS_NO_AUTH": False,
    "CDS_OPEN_DISCOVERY": False,
    "CDS_CORS_ORIGINS": None,
    "CDS_BACKEND_KEY": None,
    "CDS_BACKEND_CLIENT_ID": None,
    "CDS_BACKEND_TOKEN_URL": None,
    "CDS_BACKEND_SCOPE": None,
    "CDS_DATABASE_URL": None,
    "CDS_DATABASE_WAIT_SECONDS": 0.2,
    "CDS_SILENT_MODE": False,
    "CDS_OVERRIDE_DAYS": 30,
    "CDS_RETENTION_DAYS": 365,
    "CDS_SMART_CLIENT_ID": "depression-cds",
    "CDS_SMART_CLIENTS": None,
    "CDS_SMART_FRAME_ANCESTORS": None,
    "CDS_SMART_SESSION_MINUTES": 120,
    "CDS_SMART_DEADLINE_SECONDS": 15,
    "CDS_BATCH_PROCESSES": None,
    "CDS_BATCH_PATIENCE_SECONDS": 600,
    "CDS_BULK_WAIT_HOURS": 20,
    "CDS_BULK_ORIGINS": None,
    "CDS_BULK_TYPE_FILTERS": None,
}

# From each route to its method, and whether it needs a JWT.
ROUTES = {
    "/cds-services": ("GET", True),
    "/cds-services/{id}": ("POST", True),
    "/cds-services/{id}/feedback": ("POST", True),
    "/api/v1/assess": ("POST", True),
    "/api/v1/models": ("GET", True),
    "/api/v1/models/{model}/score": ("POST", True),
    "/openapi.json": ("GET", False),
    "/.well-known/jwks.json": ("GET", False),
    "/calculator/{model}": ("GET", False),
    "/models": ("GET", False),
    "/models/{model}": ("GET", False),
    "/fhir/Questionnaire": ("GET", False),
    "/fhir/Questionnaire/{id}": ("GET", False),
    "/smart/launch": ("GET", False),
    "/smart/callback": ("GET", False),
    "/healthz": ("GET", False),
    "/readyz": ("GET", False),
    "/metrics": ("GET", False),
}

# From each metric to its type and labels.
METRICS = {
    "cds_requests_total": ("counter", {"method", "route", "service", "status"}),
    "cds_request_seconds": ("histogram", {"route", "service"}),
    "cds_scorings_total": ("counter", {"place"}),
    "cds_chart_gaps_total": ("counter", {"source", "kind"}),
    "cds_other_patient_resources_total": ("counter", set()),
    "cds_dependency_up": ("gauge", {"dependency"}),
    "cds_build_info": ("gauge", {"version", "content"}),
}

SERVICE_HOOKS = {
    "depression-patient-view": "patient-view",
    "depression-order-select": "order-select",
    "depression-order-sign": "order-sign",
}
DEFAULT_PREFETCH_KEYS = {
    "patient",
    "conditions",
    "observations",
    "questionnaireResponses",
    "medicationRequests",
    "procedures",
}

PERLIS = "trd-perlis-2013"
WANG = "recurrence-wang-2014"
LOPARO = "treatment-choice-loparo-2025"
VAN_BRONSWIJK = "prognosis-van-bronswijk-2019"
BELIVEAU = "mri-response-beliveau-2022"
MODEL_IDS = {PERLIS, WANG, LOPARO, VAN_BRONSWIJK, BELIVEAU}

OBSERVATION_SYSTEM = "urn:depression-cds:observation"
OVERRIDE_REASON_SYSTEM = "urn:depression-cds:override-reason"
