"""The types of the documented and stored JSON, and their converters from the domain's types.

Class names are the schema names of the OpenAPI description, and docstrings are its descriptions.
The converters name every field, so a change to the domain cannot change the JSON unnoticed.
"""
