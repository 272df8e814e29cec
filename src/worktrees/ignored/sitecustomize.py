"""Points editable installs at a subagent's worktree.

An environment outside the checkout cannot be copied, and its editable installs name the caller's folder. Every Python
imports this module from PYTHONPATH once it has read those. It runs on any version, so its syntax is plain.
"""
import os
import sys


def _point_at_worktree():
    import json

    checkouts = json.loads(os.environ.get("DSH_SUPERVISOR_CHECKOUTS", '[""]'))
    # The interpreter may lie in the caller's checkout, and then keeps its own packages.
    staying = [os.path.join(os.path.realpath(prefix), "") for prefix in (sys.prefix, checkouts[0])]

    def moved(value):
        if isinstance(value, list):
            return [moved(item) for item in value]
        if not isinstance(value, str) or not os.path.isabs(value):
            return value
        real = os.path.join(os.path.realpath(value), "")
        for origin in checkouts[1:]:
            origin = os.path.join(os.path.realpath(origin), "")
            if real.startswith(origin) and not any(real.startswith(it) and it.startswith(origin) for it in staying):
                return os.path.normpath(os.path.join(checkouts[0], real[len(origin):]))
        return value

    sys.path[:] = moved(sys.path)
    # Setuptools and Hatch map package names to folders in an import hook, or in its module.
    for finder in sys.meta_path:
        name = getattr(finder, "__module__", "")
        if "editable" in name:
            for owner in (finder, sys.modules.get(name)):
                for key, table in list(getattr(owner, "__dict__", {}).items()):
                    if isinstance(table, dict) and not key.startswith("__"):
                        table.update({package: moved(place) for package, place in table.items()})


def _run_hidden_module():
    """Imports the sitecustomize that this one hides, if there is one."""
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", this)


_point_at_worktree()
_run_hidden_module()
