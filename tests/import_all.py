"""Import every module, and build what is otherwise built on first use. See `make portability`."""

import importlib
import pkgutil

import tailwise
from tailwise.contract.table_options import Options
from tailwise.service import create_app


def descendants(kind):
    return [each for child in kind.__subclasses__() for each in (child, *descendants(child))]


modules = [module.name for module in pkgutil.walk_packages(tailwise.__path__, "tailwise.")]
for name in modules:
    if not name.endswith("__main__"):
        importlib.import_module(name)
for name in tailwise.__all__:
    getattr(tailwise, name)
for options in descendants(Options):
    options.model_json_schema()
create_app()._app.openapi()
print(f"imported {len(modules)} modules")
