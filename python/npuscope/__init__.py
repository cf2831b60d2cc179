"""Explains why an Ascend NPU run is slow, and where its numbers go wrong. docs/python.md is the manual."""

from npuscope import _core
from npuscope.commands import *  # noqa: F403
from npuscope.errors import Error as Error
from npuscope.errors import InputError as InputError
from npuscope.errors import LossWarning as LossWarning
from npuscope.errors import OutputError as OutputError
from npuscope.errors import UsageError as UsageError
from npuscope.result import Result as Result
from npuscope.table import Record as Record
from npuscope.table import Table as Table

__version__ = _core.version
