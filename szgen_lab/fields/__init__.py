"""Input data: real fields, users' files, and the synthetic and edge cases that the judge adds."""

from szgen_lab.fields.bound import ErrorBound
from szgen_lab.fields.catalogue import DEFAULT_FIELD, CatalogueEntry, catalogue
from szgen_lab.fields.field import Array, Field, blocks
from szgen_lab.fields.load import load_field

__all__ = ["DEFAULT_FIELD", "Array", "CatalogueEntry", "ErrorBound", "Field", "blocks", "catalogue", "load_field"]
