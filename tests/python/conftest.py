import os

from support.program import BUILD, SANITIZED

# Python itself is not built with the sanitizers, so it cannot load a module that is.
collect_ignore_glob = ["*"] if SANITIZED else []
# For the scripts that these tests start.
os.environ["PYTHONPATH"] = os.pathsep.join([str(BUILD / "python"), str(BUILD.parent / "tests")])
