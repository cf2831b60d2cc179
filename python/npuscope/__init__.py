"""Explains why an Ascend NPU run is slow, and where its numbers go wrong. docs/python.md is the manual."""

from npuscope import _core
from npuscope.commands import *  # noqa: F403
from npuscope.errors import Error as Error
from npuscope.errors import InputError as InputError
from npuscope.errors import LossWarning as LossWarning
from npuscope.errors import OutputError as OutputError
from npuscope.errors import UsageError as UsageError
from npuscope.opened import Dump as Dump
from npuscope.opened import Profile as Profile
from npuscope.opened import open as open
from npuscope.result import Result as Result
from npuscope.table import Record as Record
from npuscope.table import Table as Table
from npuscope.vendor import analyse as analyse
from npuscope.vendor import compare_distributed as compare_distributed
from npuscope.vendor import either_compare

compare = either_compare
__version__ = _core.version
