"""Compares a token's scopes with an export's types. A server may omit the rest silently."""

from collections.abc import Collection, Iterator, Sequence

from cds_service.auth.scopes import GrantedScopes
from cds_service.bulk_data.manifests import DataLoss

_REMEDY = "Grant the client read access to all of them, and check CDS_BACKEND_SCOPE."


def find_scope_losses(
    scopes: GrantedScopes, types: Sequence[str], optional_types: Collection[str]
) -> Iterator[DataLoss]:
    """Yields a DataLoss for each of `types` that `scopes` do not fully cover.

    An optional type with no scope is not a loss: it is not requested, and the scan notes its
    absence.
    """
    for resource_type in types:
        access = scopes.get_access(resource_type)
        if access == "full" or (access == "none" and resource_type in optional_types):
            continue
        extent = "only some" if access == "restricted" else "no"
        message = f"The access token covers {extent} {resource_type} resources. {_REMEDY}"
        yield DataLoss(message, resource_type)
