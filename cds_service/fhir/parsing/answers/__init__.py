"""Parses Observations and QuestionnaireResponses."""
