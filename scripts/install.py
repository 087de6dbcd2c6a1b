"""Set up .venv with lexeval and a torch that fits this machine. It talks on standard error alone.

py scripts\\install.py    # on Windows; elsewhere `make` runs it
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TORCH = "torch>=2.6"
INDEX = "https://download.pytorch.org/whl/"
NEED_TORCH = ("torch", "sentence-transformers")
NO_TORCH = (
    "No torch could be installed on this machine. API models work as usual; "
    "`local`, hf: models and --train encoder do not."
)


def torch_sources(system, gpu):
    """pip's options for each place to try. PyPI's torch brings CUDA on Linux, and lacks it on Windows."""
    if system == "Linux" and not gpu:
        return [["--no-index"], ["--index-url", INDEX + "cpu"], []]  # the first is a wheel in pip's find-links
    if system == "Windows" and gpu:
        return [["--index-url", INDEX + "cu128"], []]
    return [[]]


def requirements_without_torch(extras):
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + [each for extra in extras for each in project["optional-dependencies"][extra]]
    return [each for each in wanted if not each.startswith(NEED_TORCH)]


def install(python, extras):
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if os.environ.get("CI"):
        pip += ["--constraint", ROOT / "constraints.txt"]
    # Its dependencies come with lexeval's, from the usual index.
    torch = [*pip, TORCH, "--no-deps", "--only-binary", "torch", "--retries", "1"]
    sources = torch_sources(platform.system(), bool(shutil.which("nvidia-smi")))
    package = f".[{','.join(extras)}]" if extras else "."
    if any(subprocess.run([*torch, *source], capture_output=True).returncode == 0 for source in sources):
        subprocess.run([*pip, "--editable", package], cwd=ROOT, stdout=sys.stderr, check=True)
    else:
        subprocess.run([*pip, *requirements_without_torch(extras)], stdout=sys.stderr, check=True)
        subprocess.run([*pip, "--no-deps", "--editable", "."], cwd=ROOT, stdout=sys.stderr, check=True)
        print(NO_TORCH, file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / ".venv", help="(default: .venv)")
    parser.add_argument("--core", action="store_true", help="leave out the tax and contracts suites and the test tools")
    args = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036 - any Python may start this
        sys.exit("lexeval needs Python 3.11 or later. Run this with one, or name it: make PYTHON=python3.12")
    print(f"Setting up {args.folder}. The first time, this takes a few minutes.", file=sys.stderr)
    python = args.folder.absolute() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    try:
        venv.create(args.folder, with_pip=True, symlinks=os.name != "nt")
        install(python, [] if args.core else ["dev", "tax", "contracts", "bedrock", "google-cloud", "ocr"])
    except subprocess.CalledProcessError:
        sys.exit(f"Could not set up {args.folder}. Fix what is reported above, and run this again.")


if __name__ == "__main__":
    main()
