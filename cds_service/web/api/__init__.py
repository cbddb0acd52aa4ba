"""The JSON API, its OpenAPI description, and the published Questionnaires and JWKS."""
