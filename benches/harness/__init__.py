"""Rowtide beside its peers: the same data, the same durability, and answers checked.

Every module of `rows` adds rows to the table. Every module of `peers` takes part in each row
whose function it defines. Both are found by listing the folder.
"""

import importlib
import pkgutil


def modules(package):
    """The modules of a folder, by name."""
    names = sorted(found.name for found in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]
