"""The only imports of undocumented names. Update these functions when the source moves.

No public interface prints a setting's value, and training with every default takes hours.
"""

from cds_service.cli.setup_checks import SETTINGS_CLASSES
from cds_service.content.loading import get_site_directory, load_content
from cds_service.learning.training.runner import resolve_settings


def load_settings():
    """Returns each setting's value under the current environment, by its variable's name."""
    values = {"CDS_SITE": get_site_directory()}
    for settings_class in SETTINGS_CLASSES:
        values |= {f"CDS_{name.upper()}": value for name, value in settings_class.load()}
    return values


def get_training_defaults(method, model_id):
    """Returns the settings that `train` uses without `--set`, as JSON values."""
    return resolve_settings(load_content(), method, model_id, {}).model_dump(mode="json")
