"""A PDF, Word, HTML, e-mail or text file as the text that a reader sees, and that text as clauses."""

from lexeval.documents.files import SUFFIXES, find_files, read_text
from lexeval.documents.headings import is_bare
from lexeval.documents.sections import Provision, split_sections
from lexeval.documents.unread import unread_message

__all__ = ["SUFFIXES", "Provision", "find_files", "is_bare", "read_text", "split_sections", "unread_message"]
