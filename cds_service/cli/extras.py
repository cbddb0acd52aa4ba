"""Reports a missing optional dependency, with the command that installs it."""

from importlib.util import find_spec

from cds_service.domain.errors import InputError

_LEARN_MODULES = ("joblib", "sklearn", "statsmodels", "threadpoolctl", "xgboost")


def require_learn_extra() -> None:
    if missing_modules := [name for name in _LEARN_MODULES if find_spec(name) is None]:
        raise InputError(
            f"This needs the `learn` extra (missing: {', '.join(missing_modules)}). "
            "From the checkout, run pip install -c constraints.txt '.[learn]'."
        )
