import importlib

import pytest

import gnomon


@pytest.fixture(scope="session")
def bound():
    """Imports a module of gnomon.bindings, and skips the test if it is not generated or its library is missing."""

    def module_named(name):
        try:
            module = importlib.import_module(f"gnomon.bindings.{name}")
            gnomon._core.NativeLibrary(name)
        except (gnomon.LibraryError, gnomon.DeviceError) as error:
            pytest.skip(str(error))
        return module

    return module_named
