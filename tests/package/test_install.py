"""Installs the package as users do, into a new virtual environment outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from support.program import ROOT, corpus, read_csv

# What every machine with a C++ compiler has.
RUNTIME = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so.*")
# At the depth of build/, so that the compiler cache has every object.
BUILD_FOLDER = "build-wheel"


def call(*command, cwd, **environment):
    # pip would call the compiler g++, and the cache knows it as c++.
    inherited = {"CXX": "c++"} | {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=inherited | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def install(way, folder):
    pip = [folder / "venv/bin/python", "-m", "pip"]
    building = [f"--config-settings=build-dir={BUILD_FOLDER}"]
    if way == "git":
        call(
            *pip,
            "install",
            *building,
            f"git+file://{ROOT}",
            cwd=folder,
            TMPDIR=str(folder),
            CCACHE_BASEDIR=str(folder),
        )
    elif way == "folder":
        call(*pip, "install", *building, ".", cwd=ROOT)
    else:
        call(*pip, "wheel", *building, "--no-deps", "--wheel-dir", folder, ".", cwd=ROOT)
        call(*pip, "install", *folder.glob("npuscope-*.whl"), cwd=folder)


@pytest.mark.parametrize("way", ["wheel", "folder", "git"])
def test_the_installed_package_works_by_itself(tmp_path, way):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    install(way, tmp_path)
    program, python = tmp_path / "venv/bin/npuscope", tmp_path / "venv/bin/python"
    (package,) = tmp_path.glob("venv/lib/*/site-packages/npuscope")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

    for binary in (program, *package.glob("_core*.so")):
        for name, path in re.findall(r"(\S+) => (.*)", call("ldd", binary, cwd=tmp_path)):
            assert RUNTIME.fullmatch(name) or path.startswith(str(tmp_path)), f"{name} is not carried"

    assert call(program, "demo", cwd=tmp_path)
    capture = corpus("capture/910b-mixed-kernels")
    call(program, "export", *capture.glob("PROF_*"), "-o", "tables", cwd=tmp_path)
    script = f"""
import npuscope, sqlite3, ssl, zlib
assert npuscope.__version__ == __import__("importlib.metadata").metadata.version("npuscope")
print(len(npuscope.open({str(*capture.glob("PROF_*"))!r}).table("op_summary")["Task Duration(us)"]))
"""
    assert (
        int(call(python, "-c", script, cwd=tmp_path)) == len(read_csv(tmp_path / "tables/op_summary.csv")) > 0
    )


def test_a_machine_without_the_libraries_gets_them_unpacked(tmp_path):
    """Configures against unpacked packages alone; compiling everything again would prove little more."""
    call("cmake", "-S", ROOT, "-B", ".", "-G", "Ninja", "-DNPUSCOPE_UNPACK=ALWAYS", cwd=tmp_path)
    commands = call("ninja", "-t", "commands", "npuscope", cwd=tmp_path).splitlines()
    libraries = re.findall(r"\S+\.so[.\d]*(?= |$)", commands[-1])
    assert len(libraries) > 5
    for library in libraries:
        assert (tmp_path / library).resolve(strict=True).is_relative_to(tmp_path / "unpacked")
    call("ninja", "CMakeFiles/npuscope_core.dir/src/base/parallel.cpp.o", cwd=tmp_path)
    assert "unpacked/usr/include/oneapi" in call("ninja", "-t", "deps", cwd=tmp_path)
